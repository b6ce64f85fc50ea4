ex_add_program(prime_window main.cpp)
target_link_libraries(prime_window PRIVATE Qt6::Widgets)
