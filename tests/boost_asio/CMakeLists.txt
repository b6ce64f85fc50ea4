# The tests of ../asio, on Boost.Asio.

if(EX_BOOST_DIR)
    file(GLOB sources CONFIGURE_DEPENDS ../asio/*.cpp)
    ex_add_area(boost_asio ${sources} ${CMAKE_CURRENT_SOURCE_DIR}/beast.cpp)
    target_link_libraries(test_boost_asio PRIVATE ex_boost)
    target_compile_definitions(test_boost_asio PRIVATE TEST_BOOST_ASIO)
    set_target_properties(test_boost_asio PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

if(EX_BOOST_DIR AND EX_ASIO_DIR)
    ex_add_program(both_asios both.cpp)
    add_library(both_asios_boost OBJECT both.cpp)
    target_link_libraries(both_asios_boost PRIVATE ex_checks ex_boost)
    target_compile_definitions(both_asios_boost PRIVATE TEST_BOOST_ASIO)
    set_target_properties(both_asios_boost PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    target_link_libraries(both_asios PRIVATE both_asios_boost)
    ex_add_test(boost_asio.beside_standalone portability both_asios)
endif()
