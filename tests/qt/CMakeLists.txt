# The example in examples/qt, on real Qt with no display.

if(TARGET Qt6::Widgets)
    ex_add_program(test_qt window.cpp)
    target_include_directories(test_qt PRIVATE ${PROJECT_SOURCE_DIR}/examples/qt)
    target_link_libraries(test_qt PRIVATE Qt6::Widgets)
    ex_add_test(qt example test_qt)
    set_tests_properties(qt PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
endif()
