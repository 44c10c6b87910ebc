# Sets a variable for each NAME=value line of tools/versions.env.
set(versions_file ${CMAKE_CURRENT_LIST_DIR}/../tools/versions.env)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${versions_file})
file(STRINGS ${versions_file} lines REGEX "^[A-Z]")
foreach(line IN LISTS lines)
  string(REGEX MATCH "^([^=]+)=(.*)$" _ ${line})
  set(${CMAKE_MATCH_1} ${CMAKE_MATCH_2})
endforeach()
