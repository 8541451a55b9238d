# From the repository's root: conda env create -f environment.yml
name: rbm-tutor
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch-cpu>=2.4
  - torchvision
  - chardet>=7.4.3
  - ipywidgets
  - joblib
  - markdown-it-py
  - matplotlib-base>=3.8
  - mdit-py-plugins
  - numba
  - numpy
  - pandas
  - pillow
  - pooch
  - psutil
  - pybtex
  - safetensors
  - scikit-learn
  - scipy
  - threadpoolctl
  - tqdm
  - hypothesis
  - jupyter-book=1.*
  - ipykernel<7
  - jupyterlab
  - nbval
  - pip
  - pip:
      - --editable .[book]
