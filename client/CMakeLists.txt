add_compile_options(-O2)
find_package(CLI11 CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(kerneltd_client STATIC batches.cc chain_totals.cc client.cc connection.cc)
target_include_directories(kerneltd_client PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_features(kerneltd_client PUBLIC cxx_std_20)
target_link_libraries(kerneltd_client
  PUBLIC kerneltd_messages absl::status absl::statusor absl::time
  PRIVATE kerneltd_stubs absl::strings absl::str_format)

ktd_sources(csv_sources csv)
add_library(ktd_csv STATIC ${csv_sources})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS csv/usual_names.txt)
file(READ csv/usual_names.txt usual_names)
configure_file(csv/usual_names.h.in ${PROJECT_BINARY_DIR}/generated/client/csv/usual_names.h @ONLY)
target_include_directories(ktd_csv
  PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(ktd_csv
  PUBLIC absl::status absl::statusor absl::strings absl::str_format absl::time
  PRIVATE ${CSV_LIBRARY} ktd_text)

ktd_sources(cli_sources cli)
add_executable(ktd ${cli_sources})
target_link_libraries(ktd
  PRIVATE kerneltd_client ktd_csv ktd_text absl::synchronization CLI11::CLI11 simdjson::simdjson)
set_source_files_properties(cli/command_line.cc PROPERTIES
  COMPILE_DEFINITIONS KTD_VERSION="${PROJECT_VERSION}")

# Tests and benchmarks use the Python package as pip installs it, from build/python.
if(KTD_BUILD_TESTS OR KTD_BUILD_BENCHMARKS)
  set(KTD_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python that has grpcio, protobuf and NumPy")
  file(GLOB python_sources CONFIGURE_DEPENDS
    python/*.py python/*.toml python/kerneltd/*.py python/kerneltd/*/*.py csv/usual_names.txt
    ${PROJECT_SOURCE_DIR}/proto/kerneltd/v1/*)
  set(site ${PROJECT_BINARY_DIR}/python)
  add_custom_command(OUTPUT ${site}/kerneltd/api.binpb
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${site} ${CMAKE_CURRENT_SOURCE_DIR}/python/build
    COMMAND ${KTD_PYTHON} -m pip install --quiet --no-index --no-deps --no-build-isolation
            --root-user-action=ignore --target=${site} ${CMAKE_CURRENT_SOURCE_DIR}/python
    DEPENDS ${python_sources} VERBATIM)
  add_custom_target(ktd_python ALL DEPENDS ${site}/kerneltd/api.binpb)
endif()
