# Dependencies point one way: api -> queries -> jobs -> store -> messages -> core.
add_compile_options(-O2)
ktd_add_subdirectories()
