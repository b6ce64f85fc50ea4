#include "library.hpp"

ex::parallel_scheduler parallel_scheduler_of_second_unit() { return ex::get_parallel_scheduler(); }
