# The web page, bundled into one file that the server embeds. ./dev has installed its packages.
set(LOCHAN_NODE "" CACHE FILEPATH "The node program")
set(page_pack ${PROJECT_BINARY_DIR}/web/page.pack)
set(page_licences ${PROJECT_BINARY_DIR}/web/web-licences.txt)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS web/src/*)
add_custom_command(
  OUTPUT ${page_pack} ${page_licences}
  COMMAND ${LOCHAN_NODE} build.ts ${page_pack} ${page_licences}
  DEPENDS ${page_sources} web/build.ts web/package-lock.json web/tsconfig.json
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web
  COMMENT "Bundling the web page")
set_source_files_properties(src/server/page/files.cc PROPERTIES
  COMPILE_DEFINITIONS LOCHAN_PAGE_PACK="${page_pack}"
  OBJECT_DEPENDS ${page_pack}
  SKIP_UNITY_BUILD_INCLUSION ON)
install(FILES ${page_licences} DESTINATION share/doc/lochan)
