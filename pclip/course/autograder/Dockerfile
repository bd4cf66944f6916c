# The environment in which `pclip assignments grade` runs notebooks, where there is Docker and no bubblewrap.
FROM python:3.12-slim
COPY setup.sh model.txt pclip-course.zip /autograder/source/
RUN bash /autograder/source/setup.sh
ENV HF_HUB_CACHE=/autograder/models
