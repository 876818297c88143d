# What `cmake --install` installs, and the .deb and tarball that `cpack` makes of it.
include(GNUInstallDirs)

option(ALLOT_STATIC "Also build allot-static, the CLI of a release" OFF)
if(ALLOT_STATIC)
  include(${CMAKE_CURRENT_LIST_DIR}/static.cmake)
endif()

install(TARGETS allot)
# kubectl runs this for `kubectl allot`.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
file(CREATE_LINK allot ${PROJECT_BINARY_DIR}/package/kubectl-allot SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/package/kubectl-allot TYPE BIN)
install(DIRECTORY deploy/chart deploy/example deploy/reviews DESTINATION ${CMAKE_INSTALL_DATADIR}/allot)
install(FILES deploy/copyright TYPE DOC)
# The licences of the libraries that are compiled in.
file(STRINGS deploy/libraries compiled_in REGEX "\\|headers\\|")
list(TRANSFORM compiled_in REPLACE "\\|.*" "")
foreach(package ${compiled_in})
  install(FILES ${CMAKE_SYSROOT}/usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses
          RENAME ${package} OPTIONAL)
endforeach()
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC OPTIONAL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The allot project")
set(CPACK_PACKAGE_VENDOR ${CPACK_PACKAGE_CONTACT})
set(CPACK_PACKAGE_DESCRIPTION "Enforces quotas across namespaces, LimitRanges and volume limits, warns of workloads
that will not start, and runs the same checks on manifests offline.")
set(CPACK_PACKAGE_FILE_NAME allot-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
