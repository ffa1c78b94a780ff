# conda env create -f environment.yml && conda activate vi-course && vi-course
name: vi-course
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - autograd>=1.7
  - beautifulsoup4>=4.12
  - contourpy>=1.2
  - filelock>=3.13
  - ipykernel>=6.17
  - ipywidgets>=7.7
  - jinja2>=3.1
  - jupyterlab>=4.2,<5
  - matplotlib-base>=3.9
  - mistune>=3
  - nbclient>=0.10
  - nbconvert>=7.16
  - nbformat>=5.10
  - numpy>=2.0
  - pandas>=2.2
  - pillow>=10
  - scipy>=1.14
  - sympy>=1.13
  - tornado>=6.4
  - tqdm>=4.66
  - pip
  - pip:
      - --editable .
