find_package(CLI11 CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

add_library(ktd_resources STATIC resources.cc)
target_include_directories(ktd_resources PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(ktd_resources PRIVATE absl::strings)

add_executable(ktd-server flags.cc main.cc server.cc)
target_link_libraries(ktd-server
  PRIVATE ktd_api ktd_http ktd_resources absl::synchronization CLI11::CLI11 spdlog::spdlog)
set_source_files_properties(flags.cc PROPERTIES COMPILE_DEFINITIONS KTD_VERSION="${PROJECT_VERSION}")
