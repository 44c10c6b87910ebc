find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

# Makes build/tests/<name>_test from tests/<name>, linked to the remaining arguments.
function(lochan_test name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  if(NOT sources)
    return()
  endif()
  add_executable(${name}_test ${sources})
  set_target_properties(${name}_test PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(${name}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock_main ${RAPIDCHECK_LIBRARY})
  # Test bodies are long, run once, and take twice as long to compile when optimized.
  target_compile_options(${name}_test PRIVATE -O0)
endfunction()

lochan_test(core lochan_core)
lochan_test(catalog lochan_engine duckdb PostgreSQL::PostgreSQL SQLite3::SQLite3)
# Alone, so that the rest is compiled without DuckDB's headers.
set_source_files_properties(catalog/scratch_duckdb.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
lochan_test(api lochan_api)
lochan_test(stream lochan_stream)
lochan_test(search lochan_search)
lochan_test(formats lochan_formats)

# `./dev fuzz` builds them with Clang. This is for the linter.
add_library(fuzzers OBJECT EXCLUDE_FROM_ALL
  fuzz/avro_fuzzer.cc fuzz/index_fuzzer.cc fuzz/log_fuzzer.cc)
set_target_properties(fuzzers PROPERTIES UNITY_BUILD OFF)
target_include_directories(fuzzers PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

add_library(failing_disk MODULE faults/failing_disk.cc)
# Fortified headers define open() and others inline.
target_compile_options(failing_disk PRIVATE -U_FORTIFY_SOURCE)
target_link_libraries(failing_disk PRIVATE ${CMAKE_DL_LIBS})

add_library(failing_engine MODULE faults/failing_engine.cc)
target_link_libraries(failing_engine PRIVATE duckdb)
