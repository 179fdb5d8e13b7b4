# This file has not been built or run. docs/deployment.md says what has.
FROM python:3.11-slim

# On x86-64, torch comes with several GB of CUDA. For a CPU alone, name PyTorch's CPU index here.
ARG TORCH_INDEX_URL=""
# Further packages, such as s3fs for uploads in S3.
ARG EXTRA_PACKAGES=""
ENV PIP_NO_CACHE_DIR=1

WORKDIR /opt/quoth
COPY constraints.txt .
RUN pip install -c constraints.txt ${TORCH_INDEX_URL:+--extra-index-url "$TORCH_INDEX_URL"} torch
COPY . .
RUN pip install -c constraints.txt '.[postgres]' $EXTRA_PACKAGES \
    && useradd --create-home --uid 1000 quoth \
    && install -d -o quoth -g quoth /data /cache /uploads

USER quoth
WORKDIR /data
ENV QUOTH_HOME=/data QUOTH_CACHE=/cache/quoth HF_HOME=/cache/huggingface
EXPOSE 8501
# As Ctrl-C does, it lets a job stop between two steps.
STOPSIGNAL SIGINT
ENTRYPOINT ["quoth"]
# This is refused until a token has been made.
CMD ["serve", "--host", "0.0.0.0"]
