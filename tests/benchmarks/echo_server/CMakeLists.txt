add_executable(echo-server echo_server.cc)
target_link_libraries(echo-server PRIVATE kerneltd_stubs absl::synchronization)
