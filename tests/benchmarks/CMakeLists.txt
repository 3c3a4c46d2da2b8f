find_package(benchmark CONFIG REQUIRED)
ktd_add_subdirectories()
