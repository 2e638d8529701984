# The runner has no GPU. The extra brings NVRTC, which needs none.
name: tests
on: [push, pull_request]
jobs:
  kernels:
    runs-on: ubuntu-24.04
    env:
      CUDA_OXIDE_BACKEND: sim
    steps:
      # cuda-oxide-py is not on PyPI, so the project has it as a git submodule.
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install pytest './third_party/cuda-oxide-py[cu13]'
      - run: pytest --ox-cupy=strict --ox-check=all
