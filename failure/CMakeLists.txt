add_library(akscan_failure OBJECT failure.c)
target_include_directories(akscan_failure PUBLIC .)
