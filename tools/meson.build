subdir('ringsim')
subdir('ringsim_nvcc')
subdir('bench')
subdir('gpu_bench')
