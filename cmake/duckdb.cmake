# The target `duckdb`: the toolchain's library, with headers from DuckDB's source package.
if(NOT EXISTS "${DUCKDB_SOURCE_DIR}/src/include/duckdb.hpp")
  message(FATAL_ERROR "Run ./dev build, or set DUCKDB_SOURCE_DIR to DuckDB ${DUCKDB_VERSION}'s sources")
endif()
find_library(DUCKDB_LIBRARY duckdb REQUIRED)

set(duckdb_includes
  src/include
  extension/parquet/include
  third_party/concurrentqueue
  third_party/fast_float
  third_party/fastpforlib
  third_party/fmt/include
  third_party/mbedtls/include
  third_party/miniz
  third_party/parquet
  third_party/re2
  third_party/thrift
  third_party/utf8proc/include
  third_party/yyjson/include
  third_party/zstd/include)
list(TRANSFORM duckdb_includes PREPEND ${DUCKDB_SOURCE_DIR}/)

add_library(duckdb INTERFACE)
target_include_directories(duckdb SYSTEM INTERFACE ${duckdb_includes})
target_link_libraries(duckdb INTERFACE ${DUCKDB_LIBRARY})

# Links the static library FROM into lib/<NAME>.duckdb_extension.
function(duckdb_extension target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;FROM" "")
  add_library(${target} MODULE ${PROJECT_SOURCE_DIR}/cmake/empty.cc)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${arg_NAME} PREFIX "" SUFFIX .duckdb_extension)
  target_link_libraries(${target} PRIVATE ${arg_FROM})
  # Nothing refers to the entry point, so the linker must be told to take it from the archive.
  target_link_options(${target} PRIVATE LINKER:--undefined=${arg_NAME}_duckdb_cpp_init)

  find_package(Python3 REQUIRED)
  add_custom_command(TARGET ${target} POST_BUILD
    COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/extension_footer.py
      $<TARGET_FILE:${target}> linux_amd64 v${DUCKDB_VERSION} v${PROJECT_VERSION}
    VERBATIM)
endfunction()
