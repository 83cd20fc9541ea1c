FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/leafwise
WORKDIR /source
COPY . .
RUN /opt/leafwise/bin/pip install --no-cache-dir -c constraints.txt '.[heic,gis,s3]'

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home leafwise \
    && install -d -o leafwise -g leafwise /data /cache /tombstones
COPY --from=build /opt/leafwise /opt/leafwise
ENV PATH=/opt/leafwise/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    LEAFWISE_HOME=/data \
    LEAFWISE_CACHE=/cache
USER 10001
WORKDIR /data
VOLUME ["/data", "/cache"]
EXPOSE 8000
CMD ["leafwise", "serve", "--host", "0.0.0.0"]
