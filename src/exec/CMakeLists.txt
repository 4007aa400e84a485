natal_library(exec natal_core $<$<BOOL:${NATAL_CUDA}>:CUDA::cudart_static>)
