add_compile_options(-O2)
ktd_add_subdirectories()
