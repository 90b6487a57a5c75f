FROM python:3.13-slim

COPY pyproject.toml README.md LICENSE NOTICE /source/
COPY src /source/src
RUN pip install --no-cache-dir /source && rm -r /source \
    && useradd --uid 1000 --create-home harken

USER harken
# Numba compiles on first use, and the package's own folder cannot be written.
ENV NUMBA_CACHE_DIR=/tmp/numba
WORKDIR /data
EXPOSE 10400

# Inside the container it listens on every address; `docker run -p` decides who can reach it.
ENTRYPOINT ["harken", "serve", "--uri", "tcp://0.0.0.0:10400"]
CMD ["commands.harken"]
