# The headless server. The base needs glibc, useradd, and Python 3.11 or later with its venv module. Alpine won't do,
# since Numba has no wheel for musl.
ARG BASE=docker.io/library/python:3.11.14-slim-bookworm

FROM ${BASE} AS build
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --quiet --no-cache-dir uv==0.13.15
ENV UV_PROJECT_ENVIRONMENT=/opt/tickwright UV_PYTHON_DOWNLOADS=never UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source
# Dependencies first, so that a change to the source doesn't download them again.
COPY pyproject.toml uv.lock ./
RUN /opt/uv/bin/uv sync --frozen --no-default-groups --no-install-project \
    && find /opt/tickwright/lib -type d -name tests -prune -exec rm -r {} +
COPY . .
# Compiled for any CPU of this architecture: Numba would otherwise compile again on each kind that it meets.
RUN /opt/uv/bin/uv sync --frozen --no-default-groups --no-editable \
    && NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=/opt/tickwright/kernels /opt/tickwright/bin/tickwright bench --ticks 1 \
    && chmod -R a+rX /opt/tickwright/kernels \
    && install -m 755 deploy/healthcheck /opt/tickwright/bin/
# What browsers download: the runtime, and the colony's kernels. The Node.js that fetching it takes is left behind.
RUN export PATH=/opt/tickwright/bin:$PATH XDG_CACHE_HOME=/opt/tickwright/cache \
        NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=/opt/tickwright/kernels \
    && tickwright runtime \
    && python deploy/prepare-site \
    && rm -rf /opt/tickwright/cache/tickwright/node \
    && chmod -R a+rX /opt/tickwright/cache /opt/tickwright/kernels

FROM ${BASE}
RUN useradd --uid 10001 --user-group --no-log-init --home-dir /data tickwright \
    && install -d -o tickwright -g tickwright /data
COPY --from=build /opt/tickwright /opt/tickwright
ENV PATH=/opt/tickwright/bin:$PATH \
    NUMBA_CPU_NAME=generic \
    NUMBA_CACHE_DIR=/opt/tickwright/kernels \
    PYTHONUNBUFFERED=1 \
    TICKWRIGHT_HOST=0.0.0.0 \
    TICKWRIGHT_MONITOR_HOST=0.0.0.0 \
    TICKWRIGHT_RUNTIME_FOLDER=/opt/tickwright/cache/tickwright/runtime \
    TICKWRIGHT_ADMIN_TOKEN_FILE=/data/admin-token
USER 10001:10001
# The save, tickwright.save unless a setting says otherwise, is relative to this folder.
WORKDIR /data
VOLUME /data
# Not the monitor port, which `docker run -P` would then publish to everyone.
EXPOSE 8765
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s CMD ["healthcheck"]
ENTRYPOINT ["tickwright"]
CMD ["serve"]
