# Any Debian 12 image will do as the base. Nothing of it but allot's libraries reaches the final image.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY deploy/setup deploy/
RUN deploy/setup build
COPY . .
# What --version gives. The build has no .git to ask.
ARG COMMIT
RUN cmake -S . -B build -G Ninja -DALLOT_TESTS=OFF -DALLOT_COMMIT="$COMMIT" \
 && cmake --build build --target allot --parallel "$(nproc)" \
 && deploy/image-root build/allot /image

FROM scratch
COPY --from=build /image /
LABEL org.opencontainers.image.title=allot \
      org.opencontainers.image.description="Kubernetes admission webhook for quotas and limits" \
      org.opencontainers.image.licenses=Apache-2.0
USER 65532:65532
EXPOSE 8443
ENTRYPOINT ["/usr/bin/allot"]
CMD ["serve"]
