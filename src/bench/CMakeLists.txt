# Benchmarks add themselves when the program starts, so all of them must be linked.
natal_sources(sources)
add_library(natal_bench OBJECT ${sources})
target_link_libraries(natal_bench PUBLIC natal_view natal_longwave)
natal_join(natal_bench)
natal_embed(natal_bench cluster_example ${PROJECT_SOURCE_DIR}/examples/cluster.toml)
