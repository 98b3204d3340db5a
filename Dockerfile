FROM python:3.11-slim AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/backtrail \
    && /opt/backtrail/bin/pip install --no-cache-dir -r requirements/base.txt \
    && /opt/backtrail/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
COPY --from=build /opt/backtrail /opt/backtrail
RUN useradd --create-home backtrail && install -d -o backtrail /data
USER backtrail
ENV PATH=/opt/backtrail/bin:$PATH BACKTRAIL_HOME=/data
VOLUME /data
EXPOSE 8000
CMD ["backtrail", "serve", "--host", "0.0.0.0", "--port", "8000"]
