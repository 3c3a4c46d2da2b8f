ktd_add_subdirectories()
