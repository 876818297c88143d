# What `cmake --install` installs, and the .deb and tarball that `cpack` makes of it.
include(GNUInstallDirs)

install(TARGETS allot)
# kubectl runs this for `kubectl allot`.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
file(CREATE_LINK allot ${PROJECT_BINARY_DIR}/package/kubectl-allot SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/package/kubectl-allot TYPE BIN)
install(DIRECTORY deploy/chart deploy/example deploy/reviews DESTINATION ${CMAKE_INSTALL_DATADIR}/allot)
install(FILES deploy/copyright TYPE DOC)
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
