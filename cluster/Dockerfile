# An image for the head and the workers. Build it from the repository's root:
#   docker build -f cluster/Dockerfile -t distbn .
FROM python:3.14-slim

# KubeRay's probes use wget, and the cluster launcher uses rsync and ps. The libraries are those
# that pygraphviz's wheel expects of the system.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends procps rsync wget \
        libexpat1 libglib2.0-0 libx11-6 libxext6 libxrender1 \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /src/
COPY distbn /src/distbn
RUN pip install --no-cache-dir /src && useradd --create-home --uid 1000 ray

USER 1000
WORKDIR /home/ray
ENV RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
# This serves every node with the builder's kind of processor; the others compile on first use.
RUN distbn compile
CMD ["distbn", "--help"]
