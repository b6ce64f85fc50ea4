# Every algorithm, and every call that waits, must be a row or a column of the crossing in tests/laws, or be
# named here.

cmake_minimum_required(VERSION 3.21)

set(never_wait just just_error just_stopped read_env check_stop)
set(start_work_and_return spawn sync_wait sync_wait_with_variant as_future async_run)
set(finish_with_a_bulk reduce transform_reduce inclusive_scan sort parallel_for find_if)
set(other_ends_of_a_row spawned_stream_next until_read)
set(parts_of_the_stories until_stopped)
set(not_senders as_awaitable describe explore replay with_scratch)
set(exempt ${never_wait} ${start_work_and_return} ${finish_with_a_bulk} ${other_ends_of_a_row}
    ${parts_of_the_stories} ${not_senders})

file(GLOB tests ${ROOT}/tests/laws/*.cpp)
foreach(test IN LISTS tests)
    file(READ ${test} text)
    string(APPEND crossing "${text}")
endforeach()

# An algorithm is a function object, and a call that waits has a tag.
file(GLOB_RECURSE headers ${ROOT}/include/ex/*.hpp)
list(FILTER headers EXCLUDE REGEX "/ex/(core|detail|kit|stop|contexts)/|cuda")
foreach(header IN LISTS headers)
    file(STRINGS ${header} lines REGEX "^inline constexpr [a-z_]+_t [a-z_]+{}|^struct [a-z_]+_(next|send|wait|lock|acquire|read|callback)_t {}")
    foreach(line IN LISTS lines)
        if(line MATCHES "([a-z_]+)_t ")
            list(APPEND names ${CMAKE_MATCH_1})
        endif()
    endforeach()
endforeach()

foreach(name IN LISTS names)
    if(NOT name IN_LIST exempt AND NOT crossing MATCHES "{\"${name}\",")
        message(SEND_ERROR "${name} is neither a row nor a column in tests/laws")
    endif()
endforeach()
foreach(name IN LISTS exempt ITEMS then channel_next)
    if(NOT name IN_LIST names)
        message(SEND_ERROR "${name} was not found in the headers")
    endif()
endforeach()
