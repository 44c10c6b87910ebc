# Run this through ./dev, which supplies the toolchain and DuckDB's headers.
cmake_minimum_required(VERSION 3.30)

include(cmake/versions.cmake)
project(lochan VERSION ${LOCHAN_VERSION} LANGUAGES CXX)

option(LOCHAN_UNITY "Compile in batches: a quicker first build, and slower rebuilds" OFF)

include(cmake/compiler.cmake)
include(cmake/duckdb.cmake)
include(cmake/rooms.cmake)

find_package(CLI11 REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)

lochan_room(core STATIC)

lochan_room(catalog STATIC)
target_link_libraries(lochan_catalog
  PUBLIC lochan_core
  PRIVATE PostgreSQL::PostgreSQL SQLite3::SQLite3 Threads::Threads)

lochan_room(engine STATIC)
target_link_libraries(lochan_engine PUBLIC lochan_catalog PRIVATE duckdb)
target_include_directories(lochan_engine PUBLIC include)
if(EXISTS ${PROJECT_SOURCE_DIR}/src/engine/pch.h AND NOT LOCHAN_UNITY)
  target_precompile_headers(lochan_engine PRIVATE src/engine/pch.h)
endif()

lochan_room(api SHARED)
target_link_libraries(lochan_api PRIVATE lochan_engine)
target_include_directories(lochan_api PUBLIC include)
set_target_properties(lochan_api PROPERTIES OUTPUT_NAME lochan)

duckdb_extension(lochan_extension NAME lochan FROM lochan_engine)

# What a user runs, without the tests.
add_custom_target(product DEPENDS lochan_extension lochan_api)

add_subdirectory(tests)
