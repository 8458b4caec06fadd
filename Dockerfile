# gridlock with nvcc, for machines that are not Linux:
#   docker build --tag gridlock .
#   docker run --rm --volume "$PWD:/work" gridlock gridlock run --gpu h20 examples/exchange.cu

# Everything needed to build gridlock. The dev container stops here.
FROM debian:12 AS tools
COPY scripts /setup/scripts
RUN /setup/scripts/setup && apt-get install --yes --no-install-recommends git make gdb \
    && cp -a "$(realpath /setup/.tools/cuda)" /usr/local/cuda && rm -rf /setup /var/lib/apt/lists/*
ENV PATH=/usr/local/cuda/bin:$PATH

FROM tools AS build
COPY . /gridlock
RUN make -C /gridlock install PREFIX=/opt/gridlock

FROM debian:12-slim
RUN apt-get update && apt-get install --yes --no-install-recommends cmake g++ libdw1 libopenblas0-serial make \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /usr/local/cuda /usr/local/cuda
COPY --from=build /opt/gridlock /usr/local
ENV PATH=/usr/local/cuda/bin:$PATH
WORKDIR /work
