FROM python:3.11-slim
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1
COPY pyproject.toml constraints.txt README.md scripts/install_cpu_torch /source/
RUN /source/install_cpu_torch pip "$TORCH_INDEX" /source/constraints.txt
COPY winnow /source/winnow
RUN pip install --constraint /source/constraints.txt /source && rm -r /source
RUN useradd --create-home winnow
USER winnow
WORKDIR /home/winnow
ENTRYPOINT ["winnow"]
CMD ["worker", "/etc/winnow/winnow.toml"]
