# Installed as KernelTDConfig.cmake. Defines KernelTD::core and KernelTD::client.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(absl CONFIG)
find_dependency(hwy CONFIG)
find_dependency(Protobuf MODULE)
find_dependency(gRPC CONFIG)
include(${CMAKE_CURRENT_LIST_DIR}/KernelTDTargets.cmake)
