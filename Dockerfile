FROM python:3.11-slim

ENV PIP_NO_CACHE_DIR=1 \
    PYTHONUNBUFFERED=1 \
    CENTERWISE_HOST=0.0.0.0 \
    CENTERWISE_PORT=8050 \
    CENTERWISE_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/home/centerwise/numba

WORKDIR /src
COPY requirements.txt .
RUN pip install -r requirements.txt

COPY pyproject.toml README.md ./
COPY engine engine
COPY app app
COPY assets assets
RUN pip install --no-deps . \
    && useradd --create-home --uid 10001 centerwise \
    && install -d -o centerwise -m 700 /data

USER 10001
WORKDIR /home/centerwise
# Compiles the kernels now, so that the first user does not wait. Another processor compiles its own.
RUN python -c "from centerwise.analysis.warming import warm_up; warm_up()"

VOLUME /data
EXPOSE 8050
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import os, urllib.request as web; web.build_opener(web.ProxyHandler({})).open(f'http://127.0.0.1:{os.environ[\"CENTERWISE_PORT\"]}/healthz', timeout=5)"]
ENTRYPOINT ["centerwise"]
CMD ["serve"]
