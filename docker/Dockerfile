# From the top of the repository: docker build -t kerneltd -f docker/Dockerfile .
ARG BASE=debian:trixie-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/install-packages scripts/
COPY scripts/packages scripts/packages
RUN scripts/install-packages build
COPY . .
RUN scripts/build
# The programs, and the packages that hold the libraries they name.
RUN mkdir /out && install --strip build/bin/ktd-server build/bin/ktd /out \
    && objdump -p /out/ktd-server /out/ktd | awk '$1 == "NEEDED" { print "*/" $2 }' > /out/needed \
    && xargs dpkg-query --search < /out/needed > /out/owners \
    && cut -d: -f1 /out/owners | sort -u > /out/packages

FROM ${BASE}
COPY --from=build /out/packages /tmp/packages
# sqlite3 is for backing up a running server's store.
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive xargs apt-get install -qq --yes --no-install-recommends \
         ca-certificates sqlite3 < /tmp/packages \
    && apt-get clean && rm -r /var/lib/apt/lists/* /tmp/packages \
    && useradd --uid 10001 --user-group --home-dir /var/lib/kerneltd kerneltd \
    && install -d -o kerneltd -g kerneltd /var/lib/kerneltd
COPY --from=build /out/ktd-server /out/ktd /usr/local/bin/

# Numeric, so that Kubernetes can see that it is not root.
USER 10001:10001
# The server refuses to start on this address until it is given tokens or client certificates.
ENV KTD_LISTEN=0.0.0.0:50051 KTD_HTTP_LISTEN=0.0.0.0:8080 KTD_STORE=/var/lib/kerneltd
VOLUME /var/lib/kerneltd
EXPOSE 50051 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s CMD ["ktd", "health", "--timeout=3"]
ENTRYPOINT ["ktd-server"]
