FROM python:3.11-slim
COPY pyproject.toml constraints.txt README.md /source/
COPY winnow /source/winnow
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source && rm -r /source
RUN useradd --create-home winnow
USER winnow
WORKDIR /home/winnow
ENTRYPOINT ["winnow"]
CMD ["worker", "/etc/winnow/winnow.toml"]
