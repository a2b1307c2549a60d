add_library(akscan_backends OBJECT failure.c search_path.c)
target_include_directories(akscan_backends PUBLIC include PRIVATE .)
target_link_libraries(akscan_backends PRIVATE PkgConfig::AkscanJansson PkgConfig::AkscanXxHash Threads::Threads)

include(host/sources.cmake)
include(cc/sources.cmake)
include(opencl/sources.cmake)
include(cuda/sources.cmake)
