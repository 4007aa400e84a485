# The command and the C libraries with MPI, which rattler-build builds from this clone. variants.yaml has the choices.
schema_version: 1

package:
  name: natal
  version: 1.1.0

source:
  - path: ../..
  - git: https://github.com/mborgerding/kissfft.git  # one header, for which there is no conda package
    tag: 131.1.0
    target_directory: kissfft

build:
  script:
    - >-
      cmake -S . -B build -G Ninja $CMAKE_ARGS -DCMAKE_PREFIX_PATH=$PREFIX -DNATAL_TESTS=OFF -DNATAL_PYTHON=OFF
      -DNATAL_ARCH=${{ march }}
      -DNATAL_CUDA=${{ "OFF" if cuda == "none" else "ON" }}
      -DNATAL_ALL_GPUS=ON
      -DNATAL_LIBFABRIC=OFF
      -DNATAL_FONT=$PREFIX/fonts/DejaVuSans.ttf
      -DKISSFFT_INCLUDE=$SRC_DIR/kissfft
    - cmake --build build -j $CPU_COUNT --target natal
    - cmake --install build

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - cmake >=3.24
    - ninja
    - pkg-config
    - if: cuda != "none"
      then:
        - cuda-nvcc
        - cuda-version ${{ cuda }}.*
  host:
    - ${{ mpi }}
    - libgomp
    - fmt
    - cli11
    - nlohmann_json
    - tomlplusplus
    - cpp-httplib
    - hdf5 1.14.* nompi*
    - libnetcdf * nompi*
    - zlib
    - cairo
    - freetype
    - giflib 5.*
    - font-ttf-dejavu-sans-mono
    # pkg-config needs these to describe cairo.
    - expat
    - xorg-xorgproto
    - if: cuda != "none"
      then:
        - cuda-cudart-static
        - cuda-nvrtc-dev
        - cuda-version ${{ cuda }}.*

tests:
  - script:
      - mpiexec -n 2 natal doctor | grep '; 2 rank(s)'
      - natal examples sod
      - mpiexec -n 2 natal run sod.toml

about:
  summary: Gas, magnetic fields and stars on an adaptive mesh, on the GPU
  license: BSD-3-Clause
  license_file:
    - LICENSE
    - kissfft/COPYING
