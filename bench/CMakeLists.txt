add_executable(bench_append append.cc arrow_readings.cc)
target_link_libraries(bench_append PRIVATE lochan_api Threads::Threads)

add_executable(bench_relay relay.cc)
target_link_libraries(bench_relay PRIVATE Threads::Threads)
