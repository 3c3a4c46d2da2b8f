add_compile_options(-O2)
