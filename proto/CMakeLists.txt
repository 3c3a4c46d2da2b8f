# Compiles proto files below this folder into a library, with gRPC stubs if `GRPC` is given.
function(ktd_proto_library name)
  cmake_parse_arguments(arg "GRPC" "" "FILES" ${ARGN})
  set(root ${CMAKE_CURRENT_SOURCE_DIR})
  set(out ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${out})
  foreach(file IN LISTS arg_FILES)
    string(REPLACE ".proto" "" stem ${out}/${file})
    if(arg_GRPC)
      set(outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
      set(flags --grpc_out=${out} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
    else()
      set(outputs ${stem}.pb.cc ${stem}.pb.h)
      set(flags --cpp_out=${out})
    endif()
    add_custom_command(OUTPUT ${outputs}
      COMMAND protobuf::protoc -I${root} ${flags} ${root}/${file}
      DEPENDS ${root}/${file} VERBATIM)
    list(APPEND sources ${outputs})
  endforeach()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
  target_compile_options(${name} PRIVATE -w -O2)
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf $<$<BOOL:${arg_GRPC}>:gRPC::grpc++>)
endfunction()

file(GLOB_RECURSE messages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} kerneltd/*.proto)
ktd_proto_library(kerneltd_messages FILES ${messages})
ktd_proto_library(kerneltd_stubs GRPC
  FILES kerneltd/v1/models.proto kerneltd/v1/queries.proto kerneltd/v1/training.proto)
target_link_libraries(kerneltd_stubs PUBLIC kerneltd_messages)

# Kept out of the installed libraries, where it would clash with a program's own copy.
ktd_proto_library(kerneltd_health_messages FILES grpc/health/v1/health.proto)
ktd_proto_library(kerneltd_health GRPC FILES grpc/health/v1/health.proto)
target_link_libraries(kerneltd_health PUBLIC kerneltd_health_messages)

add_library(ktd_reflection INTERFACE)
target_link_libraries(ktd_reflection INTERFACE gRPC::grpc++_reflection)

add_subdirectory(text)
