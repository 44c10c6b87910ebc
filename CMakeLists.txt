# Run this through ./dev, which supplies the toolchain and DuckDB's headers.
cmake_minimum_required(VERSION 3.30)

include(cmake/versions.cmake)
project(lochan VERSION ${LOCHAN_VERSION} LANGUAGES CXX)

option(LOCHAN_UNITY "Compile in batches: a quicker first build, and slower rebuilds" OFF)
set(LOCHAN_SANITIZE "" CACHE STRING "What to give -fsanitize")

include(cmake/compiler.cmake)
include(cmake/duckdb.cmake)
include(cmake/rooms.cmake)

find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(EXPAT REQUIRED)
find_package(LibArchive REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(roaring REQUIRED)
find_package(simdjson REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(utf8proc REQUIRED)
find_package(ZLIB REQUIRED)
# Not find_package, which may pair the toolchain's header with the C library's iconv.
find_library(ICONV_LIBRARY iconv REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
find_library(SNAPPY_LIBRARY snappy REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(MARIADB_LIBRARY mariadb PATH_SUFFIXES mariadb REQUIRED)
find_path(MARIADB_INCLUDE_DIR mariadb_stmt.h PATH_SUFFIXES mariadb REQUIRED)

lochan_room(core STATIC)
target_link_libraries(lochan_core PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)

lochan_room(catalog STATIC)
target_link_libraries(lochan_catalog
  PUBLIC lochan_core
  PRIVATE ${MARIADB_LIBRARY} OpenSSL::Crypto PostgreSQL::PostgreSQL SQLite3::SQLite3 Threads::Threads)
target_include_directories(lochan_catalog SYSTEM PRIVATE ${MARIADB_INCLUDE_DIR})

lochan_room(tabular STATIC)
target_link_libraries(lochan_tabular
  PUBLIC lochan_core
  PRIVATE EXPAT::EXPAT ${ICONV_LIBRARY} LibArchive::LibArchive nlohmann_json::nlohmann_json
    simdjson::simdjson ZLIB::ZLIB)

lochan_room(stream STATIC)
target_link_libraries(lochan_stream PUBLIC lochan_core PRIVATE Threads::Threads ${XXHASH_LIBRARY})

lochan_room(search STATIC)
target_link_libraries(lochan_search
  PUBLIC lochan_core PRIVATE OpenSSL::Crypto ${XXHASH_LIBRARY} ${ZSTD_LIBRARY})

lochan_room(formats STATIC)
target_link_libraries(lochan_formats
  PUBLIC lochan_core
  PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson ${SNAPPY_LIBRARY} ${XXHASH_LIBRARY}
    ZLIB::ZLIB ${ZSTD_LIBRARY})

lochan_room(engine STATIC EXCEPT embed)
target_link_libraries(lochan_engine
  PUBLIC lochan_catalog lochan_formats lochan_search lochan_stream lochan_tabular
  PRIVATE CURL::libcurl duckdb LibLZMA::LibLZMA OpenSSL::Crypto roaring::roaring ZLIB::ZLIB)
target_precompile_headers(lochan_engine PRIVATE src/engine/pch.h)

# Apart from the rest of the engine, since the extension has no use for it, and since it speaks in
# the public API's types, whose names core has too.
file(GLOB embed_sources CONFIGURE_DEPENDS src/engine/embed/*.cc)
add_library(lochan_embed STATIC ${embed_sources})
target_link_libraries(lochan_embed PUBLIC lochan_engine PRIVATE duckdb)
target_include_directories(lochan_embed PUBLIC include)

lochan_room(api SHARED)
target_link_libraries(lochan_api PRIVATE lochan_embed)
target_include_directories(lochan_api PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(lochan_api PROPERTIES OUTPUT_NAME lochan)

lochan_room(results STATIC)
target_link_libraries(lochan_results PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(lochan_results PUBLIC include)

include(cmake/web.cmake)
include(cmake/server.cmake)

lochan_room(cli EXECUTABLE)
target_link_libraries(lochan_cli PRIVATE
  lochan_api lochan_results CLI11::CLI11 ${EDIT_LIBRARY} Threads::Threads
  utf8proc::utf8proc)
set_target_properties(lochan_cli PROPERTIES OUTPUT_NAME lochan)

duckdb_extension(lochan_extension NAME lochan FROM lochan_engine)

# What a user runs, without the tests.
add_custom_target(product DEPENDS lochan_extension lochan_cli lochan_serve)

include(cmake/install.cmake)

# Users build it by its own CMakeLists.txt. This is for the linter.
add_executable(example EXCLUDE_FROM_ALL examples/cpp/readings.cc)
target_link_libraries(example PRIVATE lochan_api)

add_subdirectory(bench EXCLUDE_FROM_ALL)
add_subdirectory(tests)
