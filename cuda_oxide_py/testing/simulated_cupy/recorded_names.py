"""The names of CuPy 14.3.0, as scripts/record_cupy_names.py wrote them."""

RECORD = """
cupy AxisError! ComplexWarning! DataSource ElementwiseKernel Inf Infinity ModuleDeprecationWarning!
  NAN NINF NZERO NaN PINF PZERO RankWarning! RawKernel RawModule ReductionKernel TooHardError!
  VisibleDeprecationWarning! _cupy>cupy _default_memory_pool _default_pinned_memory_pool
  _embed_signatures _lazy_import _template abs absolute>cupy:abs acos acosh add all allclose
  alltrue>cupy:all amax amin angle any append apply_along_axis apply_over_axes arange
  arccos>cupy:acos arccosh>cupy:acosh arcsin arcsinh arctan arctan2 arctanh argmax argmin
  argpartition argsort argwhere around array array2string array_equal array_equiv array_repr
  array_split array_str asanyarray asarray asarray_chkfinite ascontiguousarray asfarray
  asfortranarray asin>cupy:arcsin asinh>cupy:arcsinh asnumpy astype atan>cupy:arctan
  atan2>cupy:arctan2 atanh>cupy:arctanh atleast_1d atleast_2d atleast_3d average bartlett base_repr
  binary_repr bincount bitwise_and bitwise_count bitwise_invert bitwise_left_shift
  bitwise_not>cupy:bitwise_invert bitwise_or bitwise_right_shift bitwise_xor blackman bool
  bool_>cupy:bool broadcast broadcast_arrays broadcast_shapes broadcast_to byte byte_bounds c_
  can_cast cbrt cdouble ceil cfloat>cupy:cdouble choose clear_memo clip column_stack common_type
  complex128>cupy:cdouble complex64 complex_>cupy:cdouble complexfloating compress concat
  concatenate>cupy:concat conj conjugate>cupy:conj convolve copy copysign copyto corrcoef correlate
  cos cosh count_nonzero cov cross csingle>cupy:complex64 cumprod cumproduct cumsum cumulative_prod
  cumulative_sum deg2rad degrees delete diag diag_indices diag_indices_from diagflat diagonal diff
  digitize disable_experimental_feature_warning=False disp divide divmod dot double dsplit dstack
  dtype e ediff1d einsum empty empty_like equal euler_gamma exp exp2 expand_dims expm1 extract eye
  fabs fill_diagonal find_common_type finfo fix flatiter flatnonzero flip fliplr flipud float16
  float32 float64>cupy:double float_>cupy:double float_power floating floor floor_divide fmax fmin
  fmod format_float_positional format_float_scientific format_parser frexp fromDlpack from_dlpack
  frombuffer fromfile fromfunction fromiter fromstring full full_like fuse gcd generic genfromtxt
  get_array_module get_array_wrap get_default_memory_pool get_default_pinned_memory_pool
  get_printoptions gradient greater greater_equal half>cupy:float16 hamming hanning heaviside
  histogram histogram2d histogramdd hsplit hstack hypot i0 identity iinfo imag in1d index_exp
  indices inexact inf infty inner int16 int32 int64 int8>cupy:byte int_>cupy:int64 intc>cupy:int32
  integer interp intersect1d intp>cupy:int64 invert>cupy:bitwise_invert is_available isclose
  iscomplex iscomplexobj isdtype isfinite isfortran isin isinf isnan isneginf isposinf isreal
  isrealobj isscalar issctype issubclass_ issubdtype issubsctype iterable ix_ kaiser kron lcm ldexp
  left_shift>cupy:bitwise_left_shift less less_equal lexsort linspace load loadtxt log log10 log1p
  log2 logaddexp logaddexp2 logical_and logical_not logical_or logical_xor logspace long>cupy:int64
  longlong make_aligned_dtype mask_indices matmul matrix_transpose max>cupy:amax maximum
  may_share_memory mean median memoize meshgrid mgrid min>cupy:amin min_scalar_type minimum
  mintypecode mod modf moveaxis msort multiply nan nan_to_num nanargmax nanargmin nancumprod
  nancumsum nanmax nanmean nanmedian nanmin nanprod nanstd nansum nanvar ndarray ndim ndindex
  negative newaxis nextafter nonzero not_equal number obj2sctype ogrid ones ones_like outer packbits
  pad partition percentile permute_dims pi piecewise place poly poly1d polyadd polyfit polymul
  polysub polyval positive pow power>cupy:pow printoptions prod product promote_types ptp put
  put_along_axis putmask quantile r_ rad2deg>cupy:degrees radians>cupy:deg2rad ravel
  ravel_multi_index real real_if_close reciprocal remainder>cupy:mod repeat require reshape resize
  result_type right_shift>cupy:bitwise_right_shift rint roll rollaxis roots rot90 round round_
  row_stack s_ safe_eval save savetxt savez savez_compressed sctype2char searchsorted select
  set_printoptions set_string_function setdiff1d setxor1d shape shares_memory short>cupy:int16
  show_config sign signbit signedinteger sin sinc single>cupy:float32 singlecomplex>cupy:complex64
  sinh size sometrue>cupy:any sort sort_complex split sqrt square squeeze stack std subtract sum
  swapaxes take take_along_axis tan tanh tensordot tile trace transpose>cupy:permute_dims trapezoid
  trapz>cupy:trapezoid tri tril tril_indices tril_indices_from trim_zeros triu triu_indices
  triu_indices_from true_divide>cupy:divide trunc typename ubyte ufunc uint uint16 uint32
  uint64>cupy:uint uint8>cupy:ubyte uintc>cupy:uint32 uintp>cupy:uint ulong>cupy:uint ulonglong
  union1d unique unique_all unique_counts unique_inverse unique_values unpackbits unravel_index
  unsignedinteger unwrap ushort>cupy:uint16 vander var vdot vectorize vsplit vstack where who zeros
  zeros_like
cupy/_binary
cupy/_binary/elementwise bitwise_and>cupy: bitwise_count>cupy: bitwise_not>cupy:bitwise_invert
  bitwise_or>cupy: bitwise_xor>cupy: invert>cupy:bitwise_invert left_shift>cupy:bitwise_left_shift
  right_shift>cupy:bitwise_right_shift
cupy/_binary/packing _packbits_kernel _unpackbits_kernel packbits>cupy: unpackbits>cupy:
cupy/_core ElementwiseKernel>cupy: RawKernel>cupy: RawModule>cupy: ReductionKernel>cupy: _full_mask
  _full_mask_hex _get_warpsize _internal_ascontiguousarray _internal_asfortranarray
  _is_hip_7_plus=False _mat_ptrs absolute>cupy:abs add>cupy: angle angle_deg array array_split
  ascontiguousarray asfortranarray bitwise_and>cupy: bitwise_count>cupy: bitwise_or>cupy:
  bitwise_xor>cupy: broadcast>cupy: broadcast_to complete_slice concatenate_method
  conjugate>cupy:conj create_comparison create_reduction_func create_ufunc divide>cupy: divmod>cupy:
  dot elementwise_copy equal>cupy: floor_divide>cupy: fromDlpack>cupy: from_dlpack>cupy:
  get_compute_type get_elementwise_accelerators get_reduction_accelerators get_routine_accelerators
  get_size greater>cupy: greater_equal>cupy: invert>cupy:bitwise_invert
  left_shift>cupy:bitwise_left_shift less>cupy: less_equal>cupy: matmul moveaxis multiply>cupy:
  nanmax nanmin ndarray>cupy: negative>cupy: not_equal>cupy: positive>cupy: power>cupy:pow
  remainder>cupy:mod right_shift>cupy:bitwise_right_shift rollaxis set_compute_type
  set_elementwise_accelerators set_reduction_accelerators set_routine_accelerators size>cupy:
  sqrt>cupy: subtract>cupy: tensordot_core true_divide>cupy:divide ufunc>cupy:
cupy/_core/_accelerator ACCELERATOR_CUB=1 ACCELERATOR_CUDA_COMPUTE=4 ACCELERATOR_CUTENSOR=2
  ACCELERATOR_CUTENSORNET=3 ACCELERATOR_NVMATH=5 get_elementwise_accelerators>cupy/_core:
  get_reduction_accelerators>cupy/_core: get_routine_accelerators>cupy/_core:
  set_elementwise_accelerators>cupy/_core: set_reduction_accelerators>cupy/_core:
  set_routine_accelerators>cupy/_core:
cupy/_core/_carray CArray CIndexer Indexer mdspan
cupy/_core/_codeblock CodeBlock>cupyx/jit/_compile:
cupy/_core/_cub_reduction _CUB_REDUCE_SIZE_THRESHOLD=128
  _SimpleCubReductionKernel_get_cached_function _can_use_cub_block_reduction
  _get_cub_optimized_params _get_param_info
cupy/_core/_cuda_compute_common HEADER_CACHE_KEYS _cache_key_prefix _cuda_compute=False
  _environment_cache_key_prefix _get_cuda_compute _hash_hexdigest>cupy/cuda/compiler: _make_raw_op
  _make_raw_ops cached_algorithm
cupy/_core/_cuda_compute_histogram _get_cuda_compute>cupy/_core/_cuda_compute_common: _get_histogram
  cached_algorithm>cupy/_core/_cuda_compute_common: cuda_compute_bincount
cupy/_core/_cuda_compute_reduction _CTYPE_TO_DTYPE _IDENTITY_VALUES _can_use_cuda_compute_reduction
  _cuda_compute_reduce _make_raw_ops>cupy/_core/_cuda_compute_common: _try_reduction
  format_type_decls>cupyx/scipy/interpolate/_bspline: get_typename>cupyx/jit/_cuda_types:
  make_aligned_dtype>cupy:
cupy/_core/_cuda_compute_scan _cuda_compute_scan_arrays _hash_hexdigest>cupy/cuda/compiler:
  _make_raw_op>cupy/_core/_cuda_compute_common: cuda_compute_scan
cupy/_core/_cuda_compute_sort _FLOAT_INFINITY_BITS _INDEX_DTYPE _LEXSORT_STATE_DTYPE
  _SORT_BATCH_SIZE=4194304 _SORT_TYPES _SUPPORTED_DTYPES _allocate_workspace _check_peer_access
  _comparison_source _copy_key_values _cuda_compute_for_sort=False
  _get_cuda_compute>cupy/_core/_cuda_compute_common: _get_cuda_compute_for_sort
  _get_lexsort_specialization _get_specialization _key_dtype _layout_assertions _lexsort_blocked
  _radix_key_code _radix_rotation_kernels _radix_transform _run_merge_sort _sort _sort_radix_1d
  _sort_row _transform_radix_keys _value_storage_dtype
  cached_algorithm>cupy/_core/_cuda_compute_common: cuda_compute_argsort cuda_compute_lexsort
  cuda_compute_sort format_type_decls>cupyx/scipy/interpolate/_bspline:
  get_typename>cupyx/jit/_cuda_types:
cupy/_core/_dtype _make_aligned_dtype _raise_if_invalid_cast>cupy/_core/fusion:
  get_dtype>cupy/_core/fusion: get_dtype_with_itemsize make_aligned_dtype>cupy: to_cuda_dtype
cupy/_core/_fusion_interface _ArrayProxy>cupy/_core/new_fusion: _ScalarProxy>cupy/_core/new_fusion:
  _VariableProxy _WEAK_KIND_TO_TYPE _call_python_operator _dtype_to_astype_dict _is_weak_scalar
  _set_dtype_to_astype_dict _weak_scalar_type get_dtype>cupy/_core/fusion:
  get_typename>cupyx/jit/_cuda_types:
cupy/_core/_fusion_kernel FusedKernel _TraceArray _TraceScalar _TraceVariable _cuda_compile
cupy/_core/_fusion_op _ElementwiseTraceOp _ReductionTraceOp _TraceArray>cupy/_core/_fusion_kernel:
  _TraceVariable>cupy/_core/_fusion_kernel: _UfuncRoutine _VariableSet
  get_typename>cupyx/jit/_cuda_types:
cupy/_core/_fusion_optimization _fuse_consecutive_ops _fuse_two_ops _normalize_ashapes
  _reduce_memory_access optimize
cupy/_core/_fusion_thread_local call_indexing call_reduction>cupy/_core/new_fusion:_call_reduction
  call_ufunc>cupy/_core/new_fusion:_call_ufunc check_not_runtime
  is_fusing>cupy/_core/fusion:_is_fusing is_new_fusing>cupy/_core/new_fusion:_is_fusing
  is_old_fusing
cupy/_core/_fusion_trace TraceImpl _AbstractDim>cupy/_core/new_fusion:
  _ArrayProxy>cupy/_core/new_fusion: _ShapeConstraints _TraceArray>cupy/_core/_fusion_kernel:
  _TraceResult _TraceScalar>cupy/_core/_fusion_kernel: _VariableCoordinator
  _VariableProxy>cupy/_core/_fusion_interface: _VariableSet>cupy/_core/_fusion_op: _accepted_types
  _base _get_ancestors_of_trace_variable _guess_routine trace
cupy/_core/_fusion_variable _AbstractDim>cupy/_core/new_fusion: _MemorySpace
  _TraceArray>cupy/_core/_fusion_kernel: _TraceScalar>cupy/_core/_fusion_kernel:
  _TraceVariable>cupy/_core/_fusion_kernel: _VariableSet>cupy/_core/_fusion_op:
cupy/_core/_gufuncs _ARGUMENT _CORE_DIMENSION_LIST _DIMENSION_NAME _GUFunc>cupy/linalg/_product:
  _INPUT_ARGUMENTS _OUTPUT_ARGUMENTS _OpsRegister _SIGNATURE
  _normalize_axis_indices>cupy/_core/internal: _parse_gufunc_signature
  _raise_if_invalid_cast>cupy/_core/fusion: get_dtype>cupy/_core/fusion:
cupy/_core/_header_cache_keys COMMON_HEADER_CACHE_KEY HEADER_CACHE_KEYS _CCCL_PREFIXES _GROUPS
  _GROUPS_HIP _INCLUDE_PATTERN _UnknownHeaderError! _error_on_unknown_header=False
  _get_header_groups _include_name build_header_cache_keys cache get_cache_key
cupy/_core/_kernel ElementwiseKernel>cupy: KernelArguments ParameterInfo _ArgInfo _Op _Ops _TypeMap
  _check_peer_access>cupy/_core/_cuda_compute_sort: _decide_params_type _full_mask>cupy/_core:
  _full_mask_hex>cupy/_core: _get_elementwise_kernel _get_elementwise_kernel_code
  _get_param_info>cupy/_core/_cub_reduction: _get_typename>cupyx/jit/_cuda_types:get_typename
  _get_warpsize>cupy/_core: _is_hip_7_plus=False _make_core_shape_mapper _parse_param_info
  _tokenize_params _ufunc_doc_signature_formatter _validate_output_expression
  create_ufunc>cupy/_core: cuda_cutensor ufunc>cupy:
cupy/_core/_memory_range get_bound>cupy/_misc/byte_bounds:_get_bounds may_share_bounds
cupy/_core/_optimize_config _OptimizationConfig _OptimizationContext _clear_all_contexts_cache
  get_current_context get_new_context set_current_context
cupy/_core/_reduction ReductionKernel>cupy: _AbstractReductionKernel
  _ReductionKernel_get_cached_function _ReductionKernel_get_cached_function_code
  _SimpleReductionKernel _SimpleReductionKernel_get_cached_function
  _SimpleReductionKernel_get_cached_function_code _create_reduction_function
  _create_reduction_function_code _create_reduction_function_from_code
  _decide_params_type>cupy/_core/_kernel: _get_axis _get_block_specs _get_out_shape
  _get_param_info>cupy/_core/_cub_reduction: _get_typename>cupyx/jit/_cuda_types:get_typename
  create_reduction_func>cupy/_core: elementwise_copy>cupy/_core:
cupy/_core/_routines_binary bitwise_and>cupy: bitwise_count>cupy: bitwise_or>cupy: bitwise_xor>cupy:
  create_ufunc>cupy/_core: invert>cupy:bitwise_invert left_shift>cupy:bitwise_left_shift
  right_shift>cupy:bitwise_right_shift
cupy/_core/_routines_indexing ElementwiseKernel>cupy: _choose_clip_kernel _choose_kernel
  _get_warpsize>cupy/_core: _getitem_mask_kernel _getitem_mask_single _ndarray_argwhere
  _nonzero_kernel _nonzero_kernel_incomplete_scan _prepare_array_indexing
  _prepare_mask_indexing_single _prepare_slice_list _take_kernel _take_kernel_core
  _take_kernel_scalar elementwise_copy>cupy/_core:
cupy/_core/_routines_linalg COMPUTE_TYPE_BF16=6 COMPUTE_TYPE_DEFAULT=1 COMPUTE_TYPE_FP16=3
  COMPUTE_TYPE_FP32=4 COMPUTE_TYPE_FP64=5 COMPUTE_TYPE_PEDANTIC=2 COMPUTE_TYPE_TBD=0
  COMPUTE_TYPE_TF32=7 ElementwiseKernel>cupy: ReductionKernel>cupy: _mat_ptrs>cupy/_core:
  _mat_to_cublas_contiguous _tensordot_core_int_batched_kernel _tensordot_core_int_kernel
  _tensordot_core_int_kernel_impl _tensordot_core_int_strided_batched_kernel compute_type_to_str
  dot>cupy/_core: elementwise_copy>cupy/_core: get_compute_type>cupy/_core: matmul>cupy/_core:
  set_compute_type>cupy/_core: tensordot_core>cupy/_core: tensordot_core_v11 to_compute_type_index
cupy/_core/_routines_logic all any bf16_loop>cupy/_util: create_comparison>cupy/_core:
  create_reduction_func>cupy/_core: create_ufunc>cupy/_core: equal>cupy: greater>cupy:
  greater_equal>cupy: less>cupy: less_equal>cupy: not_equal>cupy: promote_weak_int
  struct_compare_resolution
cupy/_core/_routines_manipulation ElementwiseKernel>cupy: _T _concatenate _expand_dims
  _move_single_axis _repeat _reshape _transpose array_split>cupy/_core: broadcast>cupy:
  broadcast_to>cupy/_core: concatenate_method>cupy/_core: elementwise_copy>cupy/_core:
  moveaxis>cupy/_core: rollaxis>cupy/_core: size>cupy:
cupy/_core/_routines_math _add_scan_batch_blocked_sum_kernel _angle_deg>cupy/_core:angle_deg
  _clip>cupy/_core/_routines_math:clip _conjugate>cupy:conj _cupy_bsum_shfl _cupy_bsum_smem
  _cupy_scan_btree _cupy_scan_naive _get_warpsize>cupy/_core: _identity _inclusive_batch_scan_kernel
  _nanprod _nanprod_auto_dtype>cupy/_core/_routines_math:nanprod_auto_dtype _nanprod_complex_dtype
  _nanprod_keep_dtype _nansum _nansum_auto_dtype>cupy/_core/_routines_math:nansum_auto_dtype
  _nansum_complex_dtype _nansum_keep_dtype _negative_boolean_error _op_char _positive_boolean_error
  _prod_auto_dtype>cupy/_core/_routines_math:prod_auto_dtype _prod_keep_dtype _scan_for_test
  _subtract_boolean_error _sum_keep_dtype _sumprod_types absolute>cupy:abs add>cupy:
  angle>cupy/_core: angle_deg>cupy/_core: bf16_loop>cupy/_util: clip conjugate>cupy:conj
  create_reduction_func>cupy/_core: create_ufunc>cupy/_core: cuda_cutensor divide>cupy:
  elementwise_copy>cupy/_core: floor_divide>cupy:
  format_type_decls>cupyx/scipy/interpolate/_bspline: get_typename>cupyx/jit/_cuda_types:
  multiply>cupy: nanprod_auto_dtype nansum_auto_dtype negative>cupy: positive>cupy: power>cupy:pow
  prod_auto_dtype remainder>cupy:mod scan_core scan_op sqrt>cupy: subtract>cupy: sum_auto_dtype
  true_divide>cupy:divide
cupy/_core/_routines_sorting _argpartition_kernel _partition_kernel elementwise_copy>cupy/_core:
cupy/_core/_routines_statistics ElementwiseKernel>cupy: ReductionKernel>cupy: _count_non_nan _median
  _nanargmax _nanargmin _nanmean _nanmedian _nanstd _nanvar amax amin bf16_loop>cupy/_util:
  create_reduction_func>cupy/_core: cuda_cutensor elementwise_copy>cupy/_core: nan
  nanmax>cupy/_core: nanmin>cupy/_core:
cupy/_core/_scalar CScalar _build_struct_typename _get_cuda_scalar_repr
  format_type_decls>cupyx/scipy/interpolate/_bspline: get_typename>cupyx/jit/_cuda_types:
  numpy_dtype_from_pyscalar
cupy/_core/_ufuncs bf16_loop>cupy/_util: create_ufunc>cupy/_core: elementwise_copy>cupy/_core:
cupy/_core/core CUDARuntimeError>cupy/cuda/memory: ElementwiseKernel>cupy: NUMPY_1x=False
  _convert_object_with_cuda_array_interface _cucomplex_include_tokens _cupy_header_list
  _get_cccl_include_options _get_header_dir_path _get_header_source _get_header_source_map
  _internal_ascontiguousarray>cupy/_core: _internal_asfortranarray>cupy/_core: _ndarray_base
  _round_ufunc _round_ufunc_neg_uint add_cupy_include_dirs add_runtime_include_dirs
  array>cupy/_core: ascontiguousarray>cupy/_core: asfortranarray>cupy/_core:
  assemble_cupy_compiler_options compile_to_ltoir compile_with_cache create_ufunc>cupy/_core:
  divmod>cupy: elementwise_copy>cupy/_core: empty_like>cupy: min_scalar_type>cupy: ndarray>cupy:
  use_default_std warn_on_unsupported_std
cupy/_core/dlpack DLPackMemory fromDlpack>cupy: from_dlpack>cupy: toDlpack
cupy/_core/flags Flags
cupy/_core/fusion Fusion _FusionHistory _FusionOp _FusionVarArray _FusionVarCUDA _FusionVarScalar
  _Submodule _WEAK_KIND_TO_TYPE _call_python_operator _call_reduction _call_ufunc
  _create_astype_ufunc _dtype_to_astype _is_fusing _raise_if_invalid_cast _weak_scalar_type
  fuse>cupy: get_dtype
cupy/_core/internal _broadcast_shapes _check_not_bool _contig_axes _extract_slice_element
  _get_strides_for_order_K _new_like_order_and_strides _normalize_axis_index _normalize_axis_indices
  _normalize_axis_tuple _normalize_axis_tuple_into _update_order_char clp2
  complete_slice>cupy/_core: complete_slice_list get_c_contiguity get_size>cupy/_core:
  infer_unknown_dimension is_in prod prod_sequence vector_equal
cupy/_core/new_fusion Fusion _AbstractDim _ArrayProxy _ScalarProxy _call_reduction _call_ufunc
  _get_fused_kernel _is_fusing fuse
cupy/_core/numpy_allocator
cupy/_core/raw RawKernel>cupy: RawModule>cupy: _get_raw_module
cupy/_core/syncdetect DeviceSynchronized>cupyx: _declare_synchronize _is_allowed
  allow_synchronize>cupyx:
cupy/_creation
cupy/_creation/basic NDArray>cupy/typing: astype>cupy: empty>cupy: empty_like>cupy: eye>cupy:
  full>cupy: full_like>cupy: identity>cupy: ones>cupy: ones_like>cupy: zeros>cupy: zeros_like>cupy:
cupy/_creation/from_data array>cupy: asanyarray>cupy: asarray>cupy: ascontiguousarray>cupy:
  copy>cupy: frombuffer>cupy: fromfile>cupy: fromfunction>cupy: fromiter>cupy: fromstring>cupy:
  genfromtxt>cupy: loadtxt>cupy:
cupy/_creation/matrix _tri_kernel diag>cupy: diagflat>cupy: tri>cupy: tril>cupy: triu>cupy:
  vander>cupy:
cupy/_creation/ranges _arange_ufunc _linspace_scalar _linspace_ufunc _linspace_ufunc_underflow
  arange>cupy: bf16_loop>cupy/_util: linspace>cupy: logspace>cupy: meshgrid>cupy: mgrid nd_grid
  ogrid
cupy/_environment _PLATFORM_LINUX=True _PLATFORM_WIN32=False _can_attempt_preload _cub_path
  _cuda_path _debug=False _detect_duplicate_installation _diagnose_import_error
  _diagnose_win32_dll_load _find_compatible_wheel _get_conda_cuda_path _get_cub_path _get_cuda_path
  _get_cutensor_from_wheel _get_hipcc_include_dirs _get_hipcc_path _get_json_data
  _get_nccl_from_wheel _get_nvcc_path _get_rocm_path _hipcc_path _log _nvcc_path _parse_version
  _preload_config _preload_library _preload_libs _preload_warning>cupy/cuda/cutensor: _rocm_path
  get_cub_path get_cuda_path>cupy/cuda: get_cupy_cuda_lib_path get_cupy_install_path
  get_hipcc_path>cupy/cuda: get_nvcc_path>cupy/cuda: get_preload_config get_rocm_path>cupy/cuda:
cupy/_functional
cupy/_functional/piecewise _piecewise_krnl piecewise>cupy:
cupy/_functional/vectorize _get_input_type vectorize>cupy:
cupy/_indexing
cupy/_indexing/generate AxisConcatenator CClass RClass c_ indices>cupy: ix_>cupy: mask_indices>cupy:
  r_ ravel_multi_index>cupy: tril_indices>cupy: tril_indices_from>cupy: triu_indices>cupy:
  triu_indices_from>cupy: unravel_index>cupy:
cupy/_indexing/indexing choose>cupy: compress>cupy: diagonal>cupy: extract>cupy: select>cupy:
  take>cupy: take_along_axis>cupy:
cupy/_indexing/insert _putmask_kernel diag_indices>cupy: diag_indices_from>cupy: fill_diagonal>cupy:
  place>cupy: put>cupy: putmask>cupy:
cupy/_indexing/iterate _flatiter_getitem_slice _flatiter_setitem_slice flatiter>cupy:
cupy/_io
cupy/_io/formatting array2string>cupy: array_repr>cupy: array_str>cupy:
  format_float_positional>cupy: format_float_scientific>cupy:
cupy/_io/npz NpzFile _support_allow_pickle=True load>cupy: save>cupy: savez>cupy:
  savez_compressed>cupy:
cupy/_io/text savetxt>cupy:
cupy/_logic
cupy/_logic/comparison _is_close _is_close_complex allclose>cupy: array_equal>cupy:
  array_equiv>cupy: equal>cupy: greater>cupy: greater_equal>cupy: isclose>cupy: less>cupy:
  less_equal>cupy: not_equal>cupy:
cupy/_logic/content _create_float_test_ufunc bf16_loop>cupy/_util: isfinite>cupy: isinf>cupy:
  isnan>cupy: isneginf>cupy: isposinf>cupy:
cupy/_logic/ops logical_and>cupy: logical_not>cupy: logical_or>cupy: logical_xor>cupy:
cupy/_logic/truth _setxorkernel all>cupy: any>cupy: in1d>cupy: intersect1d>cupy: isin>cupy:
  setdiff1d>cupy: setxor1d>cupy: union1d>cupy:
cupy/_logic/type_testing iscomplex>cupy: iscomplexobj>cupy: isfortran>cupy: isreal>cupy:
  isrealobj>cupy:
cupy/_manipulation
cupy/_manipulation/add_remove UniqueAllResult UniqueCountsResult UniqueInverseResult
  _first_nonzero_krnl _resize_kernel _unique_1d _unique_update_mask_equal_nan append>cupy:
  delete>cupy: resize>cupy: trim_zeros>cupy: unique>cupy: unique_all>cupy: unique_counts>cupy:
  unique_inverse>cupy: unique_values>cupy:
cupy/_manipulation/basic _can_memcpy copyto>cupy:
cupy/_manipulation/dims _atleast_nd_helper _atleast_nd_shape_map atleast_1d>cupy: atleast_2d>cupy:
  atleast_3d>cupy: broadcast>cupy: broadcast_arrays>cupy: broadcast_to>cupy: expand_dims>cupy:
  squeeze>cupy:
cupy/_manipulation/join column_stack>cupy: concatenate>cupy:concat dstack>cupy: hstack>cupy:
  row_stack>cupy: stack>cupy: vstack>cupy:
cupy/_manipulation/kind asarray_chkfinite>cupy: asfarray>cupy: asfortranarray>cupy: require>cupy:
cupy/_manipulation/rearrange _flip flip>cupy: fliplr>cupy: flipud>cupy: roll>cupy: rot90>cupy:
cupy/_manipulation/shape ravel>cupy: reshape>cupy: shape>cupy:
cupy/_manipulation/split array_split>cupy: dsplit>cupy: hsplit>cupy: split>cupy: vsplit>cupy:
cupy/_manipulation/tiling repeat>cupy: tile>cupy:
cupy/_manipulation/transpose matrix_transpose>cupy: moveaxis>cupy: rollaxis>cupy: swapaxes>cupy:
  transpose>cupy:permute_dims
cupy/_math
cupy/_math/arithmetic _imag_ufunc _real_ufunc add>cupy: angle>cupy: bf16_loop>cupy/_util:
  conjugate>cupy:conj divide>cupy: divmod>cupy: float_power>cupy: floor_divide>cupy: fmod>cupy:
  imag>cupy: modf>cupy: multiply>cupy: negative>cupy: positive>cupy: power>cupy:pow real>cupy:
  reciprocal>cupy: remainder>cupy:mod subtract>cupy: true_divide>cupy:divide
cupy/_math/explog bf16_loop>cupy/_util: exp>cupy: exp2>cupy: expm1>cupy: log>cupy: log10>cupy:
  log1p>cupy: log2>cupy: logaddexp>cupy: logaddexp2>cupy:
cupy/_math/floating bf16_loop>cupy/_util: copysign>cupy: frexp>cupy: ldexp>cupy: nextafter>cupy:
  signbit>cupy:
cupy/_math/hyperbolic arccosh>cupy:acosh arcsinh>cupy: arctanh>cupy: cosh>cupy: sinh>cupy:
  tanh>cupy:
cupy/_math/misc _check_nan_inf _choose_conv_method _complex_sign _dot_convolve _dot_kernel
  _fft_convolve _fftconv_faster _float_maximum _float_minimum _float_preamble _float_sign
  _get_interp_kernel _legacy_complex_sign _legacy_sign _nan_to_num _nan_to_num_preamble _signed_sign
  _unsigned_sign absolute>cupy:abs bf16_loop>cupy/_util: cbrt>cupy: clip>cupy: convolve>cupy:
  fabs>cupy: fmax>cupy: fmin>cupy: heaviside>cupy: interp>cupy: maximum>cupy: minimum>cupy:
  nan_to_num>cupy: real_if_close>cupy: sign>cupy: sqrt>cupy: sqrt_fixed>cupy:sqrt square>cupy:
cupy/_math/rational _gcd_preamble _lcm_preamble _negative_gcd_error _negative_lcm_error gcd>cupy:
  lcm>cupy:
cupy/_math/rounding around>cupy: bf16_loop>cupy/_util: ceil>cupy: create_rounding_ufunc fix>cupy:
  floor>cupy: rint>cupy: round>cupy: round_>cupy: trunc>cupy:
cupy/_math/special bf16_loop>cupy/_util: i0>cupy: sinc>cupy:
cupy/_math/sumprod _cumulative_op _replace_nan _replace_nan_kernel cumprod>cupy: cumproduct>cupy:
  cumsum>cupy: cumulative_prod>cupy: cumulative_sum>cupy: diff>cupy: ediff1d>cupy: gradient>cupy:
  nancumprod>cupy: nancumsum>cupy: nanprod>cupy: nansum>cupy: prod>cupy: product>cupy: sum>cupy:
  trapezoid>cupy:
cupy/_math/trigonometric arccos>cupy:acos arcsin>cupy: arctan>cupy: arctan2>cupy:
  bf16_loop>cupy/_util: cos>cupy: deg2rad>cupy: degrees>cupy: hypot>cupy: rad2deg>cupy:degrees
  radians>cupy:deg2rad sin>cupy: tan>cupy: unwrap>cupy:
cupy/_math/ufunc bf16_loop>cupy/_util: create_math_ufunc
cupy/_math/window _bartlett_kernel _blackman_kernel _hamming_kernel _hanning_kernel _kaiser_kernel
  bartlett>cupy: blackman>cupy: hamming>cupy: hanning>cupy: kaiser>cupy:
cupy/_misc
cupy/_misc/byte_bounds _get_bounds byte_bounds>cupy:
cupy/_misc/memory_ranges _get_memory_ptrs _get_memory_ptrs_kernel may_share_memory>cupy:
  shares_memory>cupy:
cupy/_misc/who who>cupy:
cupy/_padding
cupy/_padding/pad _as_pairs _get_edges _get_linear_ramps _get_stats _pad_simple _round_if_needed
  _set_pad_area _set_reflect_both _set_wrap_both _slice_at_axis _view_roi pad>cupy:
cupy/_sorting
cupy/_sorting/count _count_nonzero count_nonzero>cupy:
cupy/_sorting/search _exists_and_searchsorted_kernel _exists_kernel _hip_preamble _preamble
  _searchsorted _searchsorted_code _searchsorted_kernel _where_ufunc argmax>cupy: argmin>cupy:
  argwhere>cupy: flatnonzero>cupy: nanargmax>cupy: nanargmin>cupy: nonzero>cupy: searchsorted>cupy:
  where>cupy:
cupy/_sorting/sort argpartition>cupy: argsort>cupy: lexsort>cupy: msort>cupy: partition>cupy:
  sort>cupy: sort_complex>cupy:
cupy/_statistics
cupy/_statistics/correlation corrcoef>cupy: correlate>cupy: cov>cupy:
cupy/_statistics/histogram _bincount_kernel _bincount_with_weight_kernel _get_bin_edges
  _get_outer_edges _histogram_kernel _ravel_and_check_weights _weighted_histogram_kernel
  bincount>cupy: digitize>cupy: histogram>cupy: histogram2d>cupy: histogramdd>cupy:
cupy/_statistics/meanvar average>cupy: mean>cupy: median>cupy: nanmean>cupy: nanmedian>cupy:
  nanstd>cupy: nanvar>cupy: std>cupy: var>cupy:
cupy/_statistics/order _QUANTILE_PARAMS _check_interpolation_as_method
  _get_percentile_weightnening_kernel _quantile_is_valid _quantile_unchecked amax>cupy: amin>cupy:
  nanmax>cupy: nanmin>cupy: percentile>cupy: ptp>cupy: quantile>cupy:
cupy/_util CUDA_ARRAY_INTERFACE_EXPORT_VERSION=3 CUDA_ARRAY_INTERFACE_SYNC=True
  DLPACK_EXPORT_VERSION ENABLE_SLICE_COPY=False PerformanceWarning! _at_shutdown _shutting_down
  bf16_loop check_array clear_memo>cupy: cuda_bindings_build_ver cusparselt_build_ver
  cutensor_build_ver=20401 cython_build_ver experimental is_shutting_down memoize>cupy:
  nccl_build_ver=22501 numpy_build_ver nvmath_build_ver
cupy/_version
cupy/_warnings
cupy/cublas _batched_gesv_limit=256 _change_order_if_necessary _check_two_vectors _core>cupy/_core
  _decide_ld_and_trans _get_scalar_ptr _iamaxmin _setup_result_ptr _setup_scalar_ptr
  _trans_to_cublas_op _util>cupy/linalg/_util asum axpy batched_gesv
  cublas>cupy_backends/cuda/libs/cublas cupy>cupy device>cupy/cuda/device dgmm dot dotc dotu geam
  gemm gemv ger gerc geru get_batched_gesv_limit iamax iamin nrm2 sbmv scal set_batched_gesv_limit
  syrk
cupy/cuda BaseMemory CFunctionAllocator Device Event ExternalStream Function Graph ManagedMemory
  Memory MemoryAsync MemoryAsyncPool MemoryHook MemoryPointer MemoryPool Module PinnedMemory
  PinnedMemoryPointer PinnedMemoryPool PythonFunctionAllocator Stream UnownedMemory
  _UnavailableModule _available _cupy>cupy alloc alloc_pinned_memory
  cublas>cupy_backends/cuda/libs/cublas curand>cupy_backends/cuda/libs/curand
  cusolver>cupy_backends/cuda/libs/cusolver cusparse>cupy_backends/cuda/libs/cusparse
  driver>cupy_backends/cuda/api/driver get_allocator get_cublas_handle get_cuda_path
  get_current_stream get_device_id get_elapsed_time get_hipcc_path get_local_runtime_version
  get_nvcc_path get_rocm_path is_available malloc_async malloc_managed
  nvrtc>cupy_backends/cuda/libs/nvrtc profile set_allocator set_pinned_memory_allocator
  using_allocator
cupy/cuda/_compiler_cache DiskKernelCacheBackend>cupy/cuda/compiler:_DiskKernelCacheBackend
  KernelCacheBackend>cupy/cuda/compiler:_KernelCacheBackend _default_cache_dir
  _hash_hexdigest>cupy/cuda/compiler: _hash_length=40
cupy/cuda/common _get_dtype_id _is_fp16_supported
cupy/cuda/compiler CompileException! HIPCCException! JitifyException! NVCCException!
  _DiskKernelCacheBackend _KernelCacheBackend _NVRTCProgram _cache_payload_magic
  _cache_payload_version=1 _compile_module_with_cache _compile_using_nvrtc_no_warning
  _compile_with_cache_cuda _compile_with_cache_hip _convert_to_hip_source _core>cupy/_core/core
  _cuda_hip_version=12090 _cudadevrt _decode_cache_payload _empty_file_preprocess_cache
  _encode_cache_payload _environment>cupy/_environment _get_arch _get_arch_for_options_for_nvrtc
  _get_bool_env_variable _get_cl_exe_dir _get_cl_exe_dir_fallback _get_cudadevrt_path
  _get_extra_path_for_msvc _get_max_compute_capability _get_nvrtc_version _hash_hexdigest
  _header_cache_keys>cupy/_core/_header_cache_keys _hip_extra_source _is_cudadevrt_needed
  _jitify_deprecation_warning _jitify_header_source_map_populated=False _jitify_prep
  _kernel_cache_backend _nvrtc_version _preprocess _preprocess_hipcc _preprocess_hiprtc _rdc_flags
  _remove_rdc_option _run_cc _set_kernel_cache_backend _tegra_archs _use_pch=False _use_ptx=False
  _util>cupy/_util _win32=False compile_using_hipcc compile_using_nvcc compile_using_nvrtc
  device>cupy/cuda/device driver>cupy_backends/cuda/api/driver function>cupy/cuda/function
  is_valid_kernel_name nvrtc>cupy_backends/cuda/libs/nvrtc runtime>cupy_backends/cuda/api/runtime
cupy/cuda/cub CUB_sum_support_dtype CUB_sum_support_dtype_with_half
  CUB_sum_support_dtype_without_half CUB_support_dtype CUB_support_dtype_with_half
  CUB_support_dtype_without_half CUPY_CUB_ARGMAX CUPY_CUB_ARGMIN CUPY_CUB_CUMPROD CUPY_CUB_CUMSUM
  CUPY_CUB_MAX CUPY_CUB_MIN CUPY_CUB_PROD CUPY_CUB_SUM _core>cupy/_core
  _cub_device_segmented_reduce_axis_compatible _get_cuda_build_version _memory>cupy/cuda/memory
  _preprocess_array available=True cub_histogram cub_reduction cub_scan cupy>cupy cupy_cub_op
  device_histogram device_reduce device_scan device_segmented_reduce get_build_version
cupy/cuda/cufft *
cupy/cuda/cutensor _preload_warning available=False
cupy/cuda/device Device>cupy/cuda: Handle _ThreadLocalStack _get_attributes _get_device
  _util>cupy/_util from_pointer get_compute_capability get_cublas_handle>cupy/cuda:
  get_cusolver_handle get_cusolver_sp_handle get_cusparse_handle get_cutensor_handle
  get_device_id>cupy/cuda: runtime_module>cupy_backends/cuda/api/runtime
  syncdetect>cupy/_core/syncdetect
cupy/cuda/function CIntptr CNumpyArray CPointer CUIntMax Function>cupy/cuda: LinkState
  Module>cupy/cuda: device>cupy/cuda/device
cupy/cuda/graph Graph>cupy/cuda:
cupy/cuda/jitify *
cupy/cuda/memory BaseMemory>cupy/cuda: CFunctionAllocator>cupy/cuda: CFunctionAllocatorMemory
  CUDARuntimeError! ManagedMemory>cupy/cuda: Memory>cupy/cuda: MemoryAsync>cupy/cuda:
  MemoryAsyncPool>cupy/cuda: MemoryPointer>cupy/cuda: MemoryPool>cupy/cuda: OutOfMemoryError!
  PooledMemory PythonFunctionAllocator>cupy/cuda: PythonFunctionAllocatorMemory
  SingleDeviceMemoryPool SystemMemory UnownedMemory>cupy/cuda: _Arena _Chunk
  _allocation_unit_size=512 _exit _get_thread_local_allocator _malloc _parse_limit_string
  _round_size _set_thread_local_allocator alloc>cupy/cuda: get_allocator>cupy/cuda:
  malloc_async>cupy/cuda: malloc_managed>cupy/cuda: malloc_system set_allocator>cupy/cuda:
cupy/cuda/memory_hook MemoryHook>cupy/cuda: _ThreadLocal _has_memory_hooks get_memory_hooks
cupy/cuda/memory_hooks DebugPrintHook LineProfileHook
cupy/cuda/memory_hooks/debug_print DebugPrintHook>cupy/cuda/memory_hooks:
  memory_hook>cupy/cuda/memory_hook
cupy/cuda/memory_hooks/line_profile LineProfileHook>cupy/cuda/memory_hooks: MemoryFrame StackFrame
  memory_hook>cupy/cuda/memory_hook
cupy/cuda/nccl _environment>cupy/_environment available=False *
cupy/cuda/nvtx Mark MarkC RangeEnd RangePop RangePush RangePushC RangeStart available=True
cupy/cuda/pinned_memory PinnedMemory>cupy/cuda: PinnedMemoryPointer>cupy/cuda:
  PinnedMemoryPool>cupy/cuda: PooledPinnedMemory _EventWatcher _add_to_watch_list _malloc
  _util>cupy/_util alloc_pinned_memory>cupy/cuda: is_memory_pinned
  runtime>cupy_backends/cuda/api/runtime set_pinned_memory_allocator>cupy/cuda:
cupy/cuda/profiler start stop
cupy/cuda/runtime CUDARuntimeError>cupy/cuda/memory: CUDA_C_16F=6 CUDA_C_32F=4 CUDA_C_32I=11
  CUDA_C_64F=5 CUDA_C_8I=7 CUDA_C_8U=9 CUDA_R_16BF=14 CUDA_R_16F=2 CUDA_R_32F=0 CUDA_R_32I=10
  CUDA_R_64F=1 CUDA_R_8I=3 CUDA_R_8U=8 MemPoolProps PointerAttributes check_status
  createSurfaceObject createTextureObject cudaAddressModeBorder=3 cudaAddressModeClamp=1
  cudaAddressModeMirror=2 cudaAddressModeWrap=0 cudaArrayDefault=0 cudaArraySurfaceLoadStore=2
  cudaChannelFormatKindFloat=2 cudaChannelFormatKindNone=3 cudaChannelFormatKindSigned=0
  cudaChannelFormatKindUnsigned=1 cudaCpuDeviceId=-1 cudaDevAttrAsyncEngineCount=40
  cudaDevAttrCanFlushRemoteWrites=98 cudaDevAttrCanMapHostMemory=19
  cudaDevAttrCanUseHostPointerForRegisteredMem=91 cudaDevAttrClockRate=13 cudaDevAttrComputeMode=20
  cudaDevAttrComputePreemptionSupported=90 cudaDevAttrConcurrentKernels=31
  cudaDevAttrConcurrentManagedAccess=89 cudaDevAttrCooperativeLaunch=95
  cudaDevAttrCooperativeMultiDeviceLaunch=96 cudaDevAttrDirectManagedMemAccessFromHost=101
  cudaDevAttrEccEnabled=32 cudaDevAttrGPUDirectRDMAFlushWritesOptions=117
  cudaDevAttrGPUDirectRDMASupported=116 cudaDevAttrGPUDirectRDMAWritesOrdering=118
  cudaDevAttrGlobalL1CacheSupported=79 cudaDevAttrGlobalMemoryBusWidth=37 cudaDevAttrGpuOverlap=15
  cudaDevAttrHostNativeAtomicSupported=86 cudaDevAttrHostRegisterReadOnlySupported=113
  cudaDevAttrHostRegisterSupported=99 cudaDevAttrIntegrated=18 cudaDevAttrIsMultiGpuBoard=84
  cudaDevAttrKernelExecTimeout=17 cudaDevAttrL2CacheSize=38 cudaDevAttrLocalL1CacheSupported=80
  cudaDevAttrManagedMemory=83 cudaDevAttrMaxBlockDimX=2 cudaDevAttrMaxBlockDimY=3
  cudaDevAttrMaxBlockDimZ=4 cudaDevAttrMaxBlocksPerMultiprocessor=106 cudaDevAttrMaxGridDimX=5
  cudaDevAttrMaxGridDimY=6 cudaDevAttrMaxGridDimZ=7 cudaDevAttrMaxPitch=11
  cudaDevAttrMaxRegistersPerBlock=12 cudaDevAttrMaxRegistersPerMultiprocessor=82
  cudaDevAttrMaxSharedMemoryPerBlock=8 cudaDevAttrMaxSharedMemoryPerBlockOptin=97
  cudaDevAttrMaxSharedMemoryPerMultiprocessor=81 cudaDevAttrMaxSurface1DLayeredLayers=62
  cudaDevAttrMaxSurface1DLayeredWidth=61 cudaDevAttrMaxSurface1DWidth=55
  cudaDevAttrMaxSurface2DHeight=57 cudaDevAttrMaxSurface2DLayeredHeight=64
  cudaDevAttrMaxSurface2DLayeredLayers=65 cudaDevAttrMaxSurface2DLayeredWidth=63
  cudaDevAttrMaxSurface2DWidth=56 cudaDevAttrMaxSurface3DDepth=60 cudaDevAttrMaxSurface3DHeight=59
  cudaDevAttrMaxSurface3DWidth=58 cudaDevAttrMaxSurfaceCubemapLayeredLayers=68
  cudaDevAttrMaxSurfaceCubemapLayeredWidth=67 cudaDevAttrMaxSurfaceCubemapWidth=66
  cudaDevAttrMaxTexture1DLayeredLayers=43 cudaDevAttrMaxTexture1DLayeredWidth=42
  cudaDevAttrMaxTexture1DLinearWidth=69 cudaDevAttrMaxTexture1DMipmappedWidth=77
  cudaDevAttrMaxTexture1DWidth=21 cudaDevAttrMaxTexture2DGatherHeight=46
  cudaDevAttrMaxTexture2DGatherWidth=45 cudaDevAttrMaxTexture2DHeight=23
  cudaDevAttrMaxTexture2DLayeredHeight=28 cudaDevAttrMaxTexture2DLayeredLayers=29
  cudaDevAttrMaxTexture2DLayeredWidth=27 cudaDevAttrMaxTexture2DLinearHeight=71
  cudaDevAttrMaxTexture2DLinearPitch=72 cudaDevAttrMaxTexture2DLinearWidth=70
  cudaDevAttrMaxTexture2DMipmappedHeight=74 cudaDevAttrMaxTexture2DMipmappedWidth=73
  cudaDevAttrMaxTexture2DWidth=22 cudaDevAttrMaxTexture3DDepth=26 cudaDevAttrMaxTexture3DDepthAlt=49
  cudaDevAttrMaxTexture3DHeight=25 cudaDevAttrMaxTexture3DHeightAlt=48
  cudaDevAttrMaxTexture3DWidth=24 cudaDevAttrMaxTexture3DWidthAlt=47
  cudaDevAttrMaxTextureCubemapLayeredLayers=54 cudaDevAttrMaxTextureCubemapLayeredWidth=53
  cudaDevAttrMaxTextureCubemapWidth=52 cudaDevAttrMaxThreadsPerBlock=1
  cudaDevAttrMaxThreadsPerMultiProcessor=39 cudaDevAttrMaxTimelineSemaphoreInteropSupported=114
  cudaDevAttrMemoryClockRate=36 cudaDevAttrMemoryPoolSupportedHandleTypes=119
  cudaDevAttrMemoryPoolsSupported=115 cudaDevAttrMultiGpuBoardGroupID=85
  cudaDevAttrMultiProcessorCount=16 cudaDevAttrPageableMemoryAccess=88
  cudaDevAttrPageableMemoryAccessUsesHostPageTables=100 cudaDevAttrPciBusId=33
  cudaDevAttrPciDeviceId=34 cudaDevAttrPciDomainId=50 cudaDevAttrReserved92=92
  cudaDevAttrReserved93=93 cudaDevAttrReserved94=94 cudaDevAttrReservedSharedMemoryPerBlock=111
  cudaDevAttrSingleToDoublePrecisionPerfRatio=87 cudaDevAttrSparseCudaArraySupported=112
  cudaDevAttrStreamPrioritiesSupported=78 cudaDevAttrSurfaceAlignment=30 cudaDevAttrTccDriver=35
  cudaDevAttrTextureAlignment=14 cudaDevAttrTexturePitchAlignment=51
  cudaDevAttrTotalConstantMemory=9 cudaDevAttrUnifiedAddressing=41 cudaDevAttrWarpSize=10
  cudaFilterModeLinear=1 cudaFilterModePoint=0 cudaGraphDebugDotFlagsConditionalNodeParams=32768
  cudaGraphDebugDotFlagsEventNodeParams=64 cudaGraphDebugDotFlagsExtSemasSignalNodeParams=128
  cudaGraphDebugDotFlagsExtSemasWaitNodeParams=256 cudaGraphDebugDotFlagsHandles=1024
  cudaGraphDebugDotFlagsHostNodeParams=32 cudaGraphDebugDotFlagsKernelNodeAttributes=512
  cudaGraphDebugDotFlagsKernelNodeParams=4 cudaGraphDebugDotFlagsMemcpyNodeParams=8
  cudaGraphDebugDotFlagsMemsetNodeParams=16 cudaGraphDebugDotFlagsVerbose=1 cudaInvalidDeviceId=-2
  cudaIpcMemLazyEnablePeerAccess=1 cudaLimitDevRuntimePendingLaunchCount=4
  cudaLimitDevRuntimeSyncDepth=3 cudaLimitMallocHeapSize=2 cudaLimitMaxL2FetchGranularity=5
  cudaLimitPrintfFifoSize=1 cudaLimitStackSize=0 cudaMemAdviseSetAccessedBy=5
  cudaMemAdviseSetPreferredLocation=3 cudaMemAdviseSetReadMostly=1 cudaMemAdviseUnsetAccessedBy=6
  cudaMemAdviseUnsetPreferredLocation=4 cudaMemAdviseUnsetReadMostly=2 cudaMemAllocationTypePinned=1
  cudaMemAttachGlobal=1 cudaMemAttachHost=2 cudaMemAttachSingle=4 cudaMemHandleTypeNone=0
  cudaMemHandleTypePosixFileDescriptor=1 cudaMemLocationTypeDevice=1 cudaMemLocationTypeHost=2
  cudaMemLocationTypeHostNuma=3 cudaMemLocationTypeHostNumaCurrent=4 cudaMemLocationTypeInvalid=0
  cudaMemPoolAttrReleaseThreshold=4 cudaMemPoolAttrReservedMemCurrent=5
  cudaMemPoolAttrReservedMemHigh=6 cudaMemPoolAttrUsedMemCurrent=7 cudaMemPoolAttrUsedMemHigh=8
  cudaMemPoolReuseAllowInternalDependencies=3 cudaMemPoolReuseAllowOpportunistic=2
  cudaMemPoolReuseFollowEventDependencies=1 cudaMemoryTypeDevice=2 cudaMemoryTypeHost=1
  cudaReadModeElementType=0 cudaReadModeNormalizedFloat=1 cudaResourceTypeArray=0
  cudaResourceTypeLinear=2 cudaResourceTypeMipmappedArray=1 cudaResourceTypePitch2D=3
  destroySurfaceObject destroyTextureObject deviceCanAccessPeer deviceDisablePeerAccess
  deviceEnablePeerAccess deviceGetAttribute deviceGetByPCIBusId deviceGetDefaultMemPool
  deviceGetLimit deviceGetMemPool deviceGetPCIBusId deviceSetLimit deviceSetMemPool
  deviceSynchronize driverGetVersion eventBlockingSync=1 eventCreate eventCreateWithFlags
  eventDefault=0 eventDestroy eventDisableTiming=2 eventElapsedTime eventInterprocess=4 eventQuery
  eventRecord eventSynchronize free freeArray freeAsync freeHost getDevice getDeviceCount
  getDeviceProperties graphDebugDotPrint graphDestroy graphExecDestroy graphInstantiate graphLaunch
  graphUpload hostAlloc hostAllocDefault=0 hostAllocMapped=2 hostAllocPortable=1
  hostAllocWriteCombined=4 hostRegister hostUnregister ipcCloseMemHandle ipcGetEventHandle
  ipcGetMemHandle ipcOpenEventHandle ipcOpenMemHandle is_hip=False launchHostFunc malloc
  malloc3DArray mallocArray mallocAsync mallocFromPoolAsync mallocManaged memAdvise memGetInfo
  memPoolCreate memPoolDestroy memPoolGetAttribute memPoolSetAttribute memPoolTrimTo
  memPrefetchAsync memcpy memcpy2D memcpy2DAsync memcpy2DFromArray memcpy2DFromArrayAsync
  memcpy2DToArray memcpy2DToArrayAsync memcpy3D memcpy3DAsync memcpyAsync memcpyDefault=4
  memcpyDeviceToDevice=3 memcpyDeviceToHost=2 memcpyHostToDevice=1 memcpyHostToHost=0 memcpyPeer
  memcpyPeerAsync memoryTypeDevice=2 memoryTypeHost=1 memoryTypeManaged=3 memoryTypeUnregistered=0
  memset memsetAsync pointerGetAttributes pointerGetMemoryType
  profilerStart>cupy/cuda/profiler:start profilerStop>cupy/cuda/profiler:stop runtimeGetVersion
  setDevice streamAddCallback streamBeginCapture streamCaptureModeGlobal=0
  streamCaptureModeRelaxed=2 streamCaptureModeThreadLocal=1 streamCaptureStatusActive=1
  streamCaptureStatusInvalidated=2 streamCaptureStatusNone=0 streamCreate streamCreateWithFlags
  streamCreateWithPriority streamDefault=0 streamDestroy streamEndCapture streamGetFlags
  streamGetPriority streamIsCapturing streamLegacy=1 streamNonBlocking=1 streamPerThread=2
  streamQuery streamSynchronize streamWaitEvent
cupy/cuda/stream Event>cupy/cuda: ExternalStream>cupy/cuda: Stream>cupy/cuda: _BaseStream
  _ThreadLocal _util>cupy/_util get_current_stream>cupy/cuda: get_elapsed_time>cupy/cuda:
cupy/cuda/texture CUDARuntimeError>cupy/cuda/memory: CUDAarray ChannelFormatDescriptor
  ResourceDescriptor SurfaceObject TextureDescriptor TextureObject
cupy/cuda/thrust _MemoryManager argsort available=True get_build_version lexsort sort
cupy/exceptions AxisError>cupy: ComplexWarning>cupy: ModuleDeprecationWarning>cupy:
  RankWarning>cupy: TooHardError>cupy: VisibleDeprecationWarning>cupy:
cupy/fft config fft fft2 fftfreq fftn fftshift hfft ifft ifft2 ifftn ifftshift ihfft irfft irfft2
  irfftn rfft rfft2 rfftfreq rfftn
cupy/fft/_cache PlanCache _LinkedList _Node _ThreadLocal _clear_LinkedList clear_plan_cache
  get_plan_cache get_plan_cache_max_memsize get_plan_cache_size set_plan_cache_max_memsize
  set_plan_cache_size show_plan_cache_info
cupy/fft/_callback CompileException>cupy/cuda/compiler: _CallbackManager _JITCallbackManager
  _LegacyCallbackManager _ThreadLocal _compile_with_cache_cuda>cupy/cuda/compiler: _cupy_ver
  _get_bool_env_variable>cupy/cuda/compiler: get_cache_dir get_cuda_path>cupy/cuda:
  get_current_callback_manager get_nvcc_path>cupy/cuda: set_cufft_callbacks
cupy/fft/_config _FFTConfig clear_plan_cache>cupy/fft/_cache: config
  get_current_callback_manager>cupy/fft/_callback: get_plan_cache>cupy/fft/_cache:
  get_plan_cache_max_memsize>cupy/fft/_cache: get_plan_cache_size>cupy/fft/_cache:
  set_cufft_callbacks>cupy/fft/_callback: set_plan_cache_max_memsize>cupy/fft/_cache:
  set_plan_cache_size>cupy/fft/_cache: show_plan_cache_info>cupy/fft/_cache:
cupy/fft/_fft _align_real_input _compat_caster _convert_dtype _convert_fft_type _cook_shape
  _default_fft_func _exec_fft _exec_fftn _fft _fft_c2c _fftn _get_cufft_plan_nd
  _get_cufft_plan_nd_args _get_fftn_out_size _is_cuda_python_build=True _maybe_nvmath
  _nd_plan_is_possible _output_dtype _prep_fftn_axes _prod>cupy/_core/internal:prod
  _size_last_transform_axis _swap_direction _try_use_nvmath _use_nvmath config fft>cupy/fft:
  fft2>cupy/fft: fftfreq>cupy/fft: fftn>cupy/fft: fftshift>cupy/fft: get_plan_cache>cupy/fft/_cache:
  hfft>cupy/fft: ifft>cupy/fft: ifft2>cupy/fft: ifftn>cupy/fft: ifftshift>cupy/fft: ihfft>cupy/fft:
  irfft>cupy/fft: irfft2>cupy/fft: irfftn>cupy/fft: rfft>cupy/fft: rfft2>cupy/fft:
  rfftfreq>cupy/fft: rfftn>cupy/fft:
cupy/fft/_fft_nvmath CachedFFT _CALLBACK_TYPES _DIRECTIONS _Scaling _VALID_NORMS
  _create_key_from_metadata _create_key_from_metadata_uncached _cuda_execution _execute_in_chunks
  _get_fft_options _get_result_dtype _get_scaling_epilog _get_scaling_ltoir _invert_permutation
  _is_default_shape _normalize_axes _normalize_axes_cached _supports_lto_callbacks _try_use_nvmath
  _warn_fallback config get_plan_cache>cupy/fft/_cache:
cupy/lib
cupy/lib/_polynomial poly1d>cupy:
cupy/lib/_routines_poly _polyfit_typecast _polypow _polypow_direct _wraps_polyroutine poly>cupy:
  polyadd>cupy: polyfit>cupy: polymul>cupy: polysub>cupy: polyval>cupy: roots>cupy:
cupy/lib/_shape_base _make_along_axis_idx apply_along_axis>cupy: apply_over_axes>cupy:
  put_along_axis>cupy:
cupy/lib/stride_tricks _cupy>cupy as_strided sliding_window_view
cupy/linalg LinAlgError! cholesky cond cross det eig eigh eigvals eigvalsh inv lstsq matmul>cupy:
  matrix_power matrix_rank matrix_transpose norm pinv qr slogdet solve svd tensordot>cupy: tensorinv
  tensorsolve
cupy/linalg/_decomposition _lu_factor _potrf_batched _qr_batched _svd_batched cholesky>cupy/linalg:
  qr>cupy/linalg: svd>cupy/linalg:
cupy/linalg/_eigenvalue _assemble_complex_evs _assemble_complex_evs_kernel _check_dtype _geev _syevd
  eig>cupy/linalg: eigh>cupy/linalg: eigvals>cupy/linalg: eigvalsh>cupy/linalg:
cupy/linalg/_einsum _chr _einsum_diagonals _expand_dims_transpose _flatten_transpose _get_out_shape
  _greedy_path _iter_path_pairs _make_transpose_axes _optimal_path _parse_einsum_input
  _parse_ellipsis_subscript _parse_int_subscript _transpose_ex _try_use_cutensornet
  _tuple_sorted_by_0 einsum>cupy: einsum_symbols options reduced_binary_einsum
cupy/linalg/_einsum_cutn Handle>cupy/cuda/device: _get_einsum_operands _is_cuqnt_22_11_or_higher
  _is_nonblocking_supported _maybe_lazy_load_cutensornet _try_use_cutensornet>cupy/linalg/_einsum:
  cuquantum cutensornet tensornet
cupy/linalg/_einsum_opt _compute_size_by_dict _find_contraction _flop_count
  _greedy_path>cupy/linalg/_einsum: _optimal_path>cupy/linalg/_einsum: _parse_possible_contraction
  _update_other_results
cupy/linalg/_norms _multi_svd_norm _norm_ord2 _norm_ord2_complex cond>cupy/linalg: det>cupy/linalg:
  matrix_rank>cupy/linalg: norm>cupy/linalg: slogdet>cupy/linalg: trace>cupy:
cupy/linalg/_product _GUFunc _move_axes_to_head _try_fastcall_matmul cross>cupy: dot>cupy:
  inner>cupy: kron>cupy: linalg_cross>cupy/linalg:cross matmul>cupy: matrix_power>cupy/linalg:
  matrix_transpose>cupy/linalg: outer>cupy: tensordot>cupy: vdot>cupy:
cupy/linalg/_solve _batched_inv _nrm2_last_axis inv>cupy/linalg: lstsq>cupy/linalg:
  pinv>cupy/linalg: solve>cupy/linalg: tensorinv>cupy/linalg: tensorsolve>cupy/linalg:
cupy/linalg/_util _assert_2d _assert_cupy_array _assert_stacked_2d _assert_stacked_square
  _check_cublas_info_array_if_synchronization_allowed
  _check_cusolver_dev_info_if_synchronization_allowed _common_type_internal _default_precision _tril
  _tril_kernel _triu _triu_kernel linalg_common_type stacked_identity stacked_identity_like
cupy/polynomial
cupy/polynomial/polynomial cupy>cupy polycompanion polyval polyvalfromroots polyvander
cupy/polynomial/polyutils _as_int as_series cupy>cupy trimcoef trimseq
cupy/random BitGenerator Generator MRG32k3a Philox4x3210 RandomState XORWOW _cupy>cupy
  _runtime>cupy_backends/cuda/api/runtime beta binomial bytes chisquare choice default_rng dirichlet
  exponential f gamma geometric get_random_state gumbel hypergeometric laplace logistic lognormal
  logseries multinomial multivariate_normal negative_binomial noncentral_chisquare noncentral_f
  normal pareto permutation poisson power rand randint randn random random_integers
  random_sample>cupy/random:random ranf>cupy/random:random rayleigh reset_states
  sample>cupy/random:random seed set_random_state shuffle standard_cauchy standard_exponential
  standard_gamma standard_normal standard_t triangular uniform vonmises wald weibull zipf
cupy/random/_bit_generator BitGenerator>cupy/random: MRG32k3a>cupy/random: Philox4x3210>cupy/random:
  XORWOW>cupy/random: _cuRANDGenerator
cupy/random/_distributions beta>cupy/random: binomial>cupy/random: chisquare>cupy/random:
  dirichlet>cupy/random: exponential>cupy/random: f>cupy/random: gamma>cupy/random:
  geometric>cupy/random: gumbel>cupy/random: hypergeometric>cupy/random: laplace>cupy/random:
  logistic>cupy/random: lognormal>cupy/random: logseries>cupy/random:
  multivariate_normal>cupy/random: negative_binomial>cupy/random: noncentral_chisquare>cupy/random:
  noncentral_f>cupy/random: normal>cupy/random: pareto>cupy/random: poisson>cupy/random:
  power>cupy/random: rayleigh>cupy/random: standard_cauchy>cupy/random:
  standard_exponential>cupy/random: standard_gamma>cupy/random: standard_normal>cupy/random:
  standard_t>cupy/random: triangular>cupy/random: uniform>cupy/random: vonmises>cupy/random:
  wald>cupy/random: weibull>cupy/random: zipf>cupy/random:
cupy/random/_generator FeistelBijection RandomState>cupy/random: _UINT32_MAX=4294967295
  _UINT64_MAX=18446744073709551615 _check_and_get_dtype _random_states get_random_state>cupy/random:
  lazy_import reset_states>cupy/random: seed>cupy/random: set_random_state>cupy/random:
cupy/random/_generator_api FeistelBijection>cupy/random/_generator: Generator>cupy/random:
  _FeistelBijectionParam _UINT32_MAX=4294967295 _UINT64_MAX=18446744073709551615 init_curand
  random_raw
cupy/random/_kernels beta_kernel binomial_kernel chisquare_kernel definitions f_kernel
  geometric_kernel hypergeometric_kernel loggam_definition logseries_kernel long_min_max_definition
  noncentral_chisquare_kernel noncentral_f_kernel open_uniform_definition open_uniform_kernel
  poisson_kernel rk_basic_definition rk_beta_definition rk_binomial_definition
  rk_chisquare_definition rk_f_definition rk_gauss_definition rk_geometric_definition
  rk_hypergeometric_definition rk_logseries_definition rk_noncentral_chisquare_definition
  rk_noncentral_f_definition rk_poisson_definition rk_poisson_mult_definition
  rk_poisson_ptrs_definition rk_standard_exponential_definition rk_standard_gamma_definition
  rk_standard_t_definition rk_use_binominal rk_vonmises_definition rk_zipf_definition
  standard_gamma_kernel standard_t_kernel vonmises_kernel zipf_kernel
cupy/random/_permutations permutation>cupy/random: shuffle>cupy/random:
cupy/random/_sample _multinominal_kernel choice>cupy/random: multinomial>cupy/random:
  rand>cupy/random: randint>cupy/random: randn>cupy/random: random_integers>cupy/random:
  random_sample>cupy/random:random
cupy/testing AssertFunctionIsCalled NumpyAliasBasicTestBase NumpyAliasValuesTestBase assert_allclose
  assert_array_almost_equal assert_array_almost_equal_nulp assert_array_equal assert_array_less
  assert_array_list_equal assert_array_max_ulp assert_warns fix_random for_CF_orders for_all_dtypes
  for_all_dtypes_combination for_complex_dtypes for_contiguous_axes for_dtypes
  for_dtypes_combination for_float_dtypes for_int_dtypes for_int_dtypes_combination for_orders
  for_signed_dtypes for_signed_dtypes_combination for_unsigned_dtypes
  for_unsigned_dtypes_combination generate_matrix generate_seed installed multi_gpu
  numpy_cupy_allclose numpy_cupy_array_almost_equal numpy_cupy_array_almost_equal_nulp
  numpy_cupy_array_equal numpy_cupy_array_less numpy_cupy_array_list_equal numpy_cupy_array_max_ulp
  numpy_cupy_equal numpy_cupy_raises numpy_satisfies parameterize product product_dict shaped_arange
  shaped_linspace shaped_random shaped_reverse_arange shaped_sparse_random slow with_requires
cupy/testing/_array assert_allclose>cupy/testing: assert_array_almost_equal>cupy/testing:
  assert_array_almost_equal_nulp>cupy/testing: assert_array_equal>cupy/testing:
  assert_array_less>cupy/testing: assert_array_list_equal>cupy/testing:
  assert_array_max_ulp>cupy/testing:
cupy/testing/_attr _gpu_limit=-1 check_available is_available multi_gpu>cupy/testing:
  slow>cupy/testing:
cupy/testing/_bundle _generate_case make_decorator
cupy/testing/_condition QuietTestRunner repeat repeat_with_success_at_least retry
cupy/testing/_helper AssertFunctionIsCalled>cupy/testing: NumpyAliasBasicTestBase>cupy/testing:
  NumpyAliasTestBase NumpyAliasValuesTestBase>cupy/testing: _NUMPY_BASELINE _SCIPY_BASELINE
  assert_function_is_called>cupy/testing:AssertFunctionIsCalled assert_warns>cupy/testing:
  generate_matrix>cupy/testing: installed>cupy/testing: installed_but_not_baseline is_after_baseline
  is_available>cupy/testing/_attr: numpy_satisfies>cupy/testing: shaped_arange>cupy/testing:
  shaped_linspace>cupy/testing: shaped_random>cupy/testing: shaped_reverse_arange>cupy/testing:
  shaped_sparse_random>cupy/testing: skip_if_after_baseline with_requires>cupy/testing:
cupy/testing/_hypothesis chi_square_table chi_square_test
cupy/testing/_loops _call_func _call_func_cupy _call_func_numpy _call_func_numpy_cupy
  _check_cupy_numpy_error _check_numpy_cupy_error_compatible _check_tolerance_keys _complex_dtypes
  _contains_signed_and_unsigned _convert_output_to_ndarray _dtypes _fail_test_with_unexpected_errors
  _float_dtypes _format_exception _int_bool_dtypes _int_dtypes _is_pytest_available=True
  _make_all_dtypes _make_decorator _make_positive_masks _numpy_errors _regular_dtypes
  _regular_float_dtypes _resolve_tolerance _signed_counterpart _signed_dtypes _skip_classes
  _subsample_rng _unsigned_dtypes _wraps_partial _wraps_partial_xp for_CF_orders>cupy/testing:
  for_all_dtypes>cupy/testing: for_all_dtypes_combination>cupy/testing:
  for_complex_dtypes>cupy/testing: for_contiguous_axes>cupy/testing: for_dtypes>cupy/testing:
  for_dtypes_combination>cupy/testing: for_float_dtypes>cupy/testing: for_int_dtypes>cupy/testing:
  for_int_dtypes_combination>cupy/testing: for_orders>cupy/testing: for_signed_dtypes>cupy/testing:
  for_signed_dtypes_combination>cupy/testing: for_unsigned_dtypes>cupy/testing:
  for_unsigned_dtypes_combination>cupy/testing: is_available>cupy/testing/_attr:
  numpy_cupy_allclose>cupy/testing: numpy_cupy_array_almost_equal>cupy/testing:
  numpy_cupy_array_almost_equal_nulp>cupy/testing: numpy_cupy_array_equal>cupy/testing:
  numpy_cupy_array_less>cupy/testing: numpy_cupy_array_list_equal>cupy/testing:
  numpy_cupy_array_max_ulp>cupy/testing: numpy_cupy_equal>cupy/testing:
  numpy_cupy_raises>cupy/testing:
cupy/testing/_parameterized _make_class_name _param_to_str _parameterize_test_case
  _parameterize_test_case_generator _shorten parameterize>cupy/testing: product>cupy/testing:
  product_dict>cupy/testing:
cupy/testing/_protocol_helpers DummyObjectWithCuPyGetNDArray DummyObjectWithCudaArrayInterface
  max_cuda_array_interface_version=3
cupy/testing/_pytest_impl _TestingParameterizeMixin _error check_available>cupy/testing/_attr:
  is_available>cupy/testing/_attr: parameterize
cupy/testing/_random _check_teardown _nest_count=0 _old_cupy_random_states _old_numpy_random_state
  _old_python_random_state _setup_random _teardown_random do_setup do_teardown
  fix_random>cupy/testing: generate_seed>cupy/testing:
cupy/typing ArrayLike DTypeLike NBitBase NDArray
cupy/typing/_types NDArray>cupy/typing: _ScalarType_co
cupy_backends
cupy_backends/cuda
cupy_backends/cuda/_softlink SoftLink _log
cupy_backends/cuda/api
cupy_backends/cuda/api/_driver_enum CUDA_ERROR_INVALID_VALUE=1 CU_AD_FORMAT_FLOAT=32
  CU_AD_FORMAT_HALF=16 CU_AD_FORMAT_SIGNED_INT16=9 CU_AD_FORMAT_SIGNED_INT32=10
  CU_AD_FORMAT_SIGNED_INT8=8 CU_AD_FORMAT_UNSIGNED_INT16=2 CU_AD_FORMAT_UNSIGNED_INT32=3
  CU_AD_FORMAT_UNSIGNED_INT8=1 CU_FUNC_ATTRIBUTE_BINARY_VERSION=6 CU_FUNC_ATTRIBUTE_CACHE_MODE_CA=7
  CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES=2 CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES=3
  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES=8 CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK=0
  CU_FUNC_ATTRIBUTE_NUM_REGS=4 CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT=9
  CU_FUNC_ATTRIBUTE_PTX_VERSION=5 CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES=1 CU_JIT_CACHE_MODE=14
  CU_JIT_ERROR_LOG_BUFFER=5 CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES=6 CU_JIT_FALLBACK_STRATEGY=10
  CU_JIT_FAST_COMPILE=16 CU_JIT_FMA=24 CU_JIT_FTZ=21 CU_JIT_GENERATE_DEBUG_INFO=11
  CU_JIT_GENERATE_LINE_INFO=13 CU_JIT_GLOBAL_SYMBOL_ADDRESSES=18 CU_JIT_GLOBAL_SYMBOL_COUNT=19
  CU_JIT_GLOBAL_SYMBOL_NAMES=17 CU_JIT_INFO_LOG_BUFFER=3 CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES=4
  CU_JIT_INPUT_CUBIN=0 CU_JIT_INPUT_FATBINARY=2 CU_JIT_INPUT_LIBRARY=4 CU_JIT_INPUT_NVVM=5
  CU_JIT_INPUT_OBJECT=3 CU_JIT_INPUT_PTX=1 CU_JIT_LOG_VERBOSE=12 CU_JIT_LTO=20
  CU_JIT_MAX_REGISTERS=0 CU_JIT_NEW_SM3X_OPT=15 CU_JIT_NUM_OPTIONS=25 CU_JIT_OPTIMIZATION_LEVEL=7
  CU_JIT_PREC_DIV=22 CU_JIT_PREC_SQRT=23 CU_JIT_TARGET=9 CU_JIT_TARGET_FROM_CUCONTEXT=8
  CU_JIT_THREADS_PER_BLOCK=1 CU_JIT_WALL_TIME=2 CU_TRSA_OVERRIDE_FORMAT=1
  CU_TRSF_NORMALIZED_COORDINATES=2 CU_TRSF_READ_AS_INTEGER=1 CU_TRSF_SRGB=16
  CU_TR_ADDRESS_MODE_BORDER=3 CU_TR_ADDRESS_MODE_CLAMP=1 CU_TR_ADDRESS_MODE_MIRROR=2
  CU_TR_ADDRESS_MODE_WRAP=0 CU_TR_FILTER_MODE_LINEAR=1 CU_TR_FILTER_MODE_POINT=0
cupy_backends/cuda/api/_runtime_enum CUDA_C_16F=6 CUDA_C_32F=4 CUDA_C_32I=11 CUDA_C_64F=5
  CUDA_C_8I=7 CUDA_C_8U=9 CUDA_R_16BF=14 CUDA_R_16F=2 CUDA_R_32F=0 CUDA_R_32I=10 CUDA_R_64F=1
  CUDA_R_8I=3 CUDA_R_8U=8 cudaAddressModeBorder=3 cudaAddressModeClamp=1 cudaAddressModeMirror=2
  cudaAddressModeWrap=0 cudaArrayDefault=0 cudaArraySurfaceLoadStore=2 cudaChannelFormatKindFloat=2
  cudaChannelFormatKindNone=3 cudaChannelFormatKindSigned=0 cudaChannelFormatKindUnsigned=1
  cudaCpuDeviceId=-1 cudaDevAttrAsyncEngineCount=40 cudaDevAttrCanFlushRemoteWrites=98
  cudaDevAttrCanMapHostMemory=19 cudaDevAttrCanUseHostPointerForRegisteredMem=91
  cudaDevAttrClockRate=13 cudaDevAttrComputeMode=20 cudaDevAttrComputePreemptionSupported=90
  cudaDevAttrConcurrentKernels=31 cudaDevAttrConcurrentManagedAccess=89
  cudaDevAttrCooperativeLaunch=95 cudaDevAttrCooperativeMultiDeviceLaunch=96
  cudaDevAttrDirectManagedMemAccessFromHost=101 cudaDevAttrEccEnabled=32
  cudaDevAttrGPUDirectRDMAFlushWritesOptions=117 cudaDevAttrGPUDirectRDMASupported=116
  cudaDevAttrGPUDirectRDMAWritesOrdering=118 cudaDevAttrGlobalL1CacheSupported=79
  cudaDevAttrGlobalMemoryBusWidth=37 cudaDevAttrGpuOverlap=15
  cudaDevAttrHostNativeAtomicSupported=86 cudaDevAttrHostRegisterReadOnlySupported=113
  cudaDevAttrHostRegisterSupported=99 cudaDevAttrIntegrated=18 cudaDevAttrIsMultiGpuBoard=84
  cudaDevAttrKernelExecTimeout=17 cudaDevAttrL2CacheSize=38 cudaDevAttrLocalL1CacheSupported=80
  cudaDevAttrManagedMemory=83 cudaDevAttrMaxBlockDimX=2 cudaDevAttrMaxBlockDimY=3
  cudaDevAttrMaxBlockDimZ=4 cudaDevAttrMaxBlocksPerMultiprocessor=106 cudaDevAttrMaxGridDimX=5
  cudaDevAttrMaxGridDimY=6 cudaDevAttrMaxGridDimZ=7 cudaDevAttrMaxPitch=11
  cudaDevAttrMaxRegistersPerBlock=12 cudaDevAttrMaxRegistersPerMultiprocessor=82
  cudaDevAttrMaxSharedMemoryPerBlock=8 cudaDevAttrMaxSharedMemoryPerBlockOptin=97
  cudaDevAttrMaxSharedMemoryPerMultiprocessor=81 cudaDevAttrMaxSurface1DLayeredLayers=62
  cudaDevAttrMaxSurface1DLayeredWidth=61 cudaDevAttrMaxSurface1DWidth=55
  cudaDevAttrMaxSurface2DHeight=57 cudaDevAttrMaxSurface2DLayeredHeight=64
  cudaDevAttrMaxSurface2DLayeredLayers=65 cudaDevAttrMaxSurface2DLayeredWidth=63
  cudaDevAttrMaxSurface2DWidth=56 cudaDevAttrMaxSurface3DDepth=60 cudaDevAttrMaxSurface3DHeight=59
  cudaDevAttrMaxSurface3DWidth=58 cudaDevAttrMaxSurfaceCubemapLayeredLayers=68
  cudaDevAttrMaxSurfaceCubemapLayeredWidth=67 cudaDevAttrMaxSurfaceCubemapWidth=66
  cudaDevAttrMaxTexture1DLayeredLayers=43 cudaDevAttrMaxTexture1DLayeredWidth=42
  cudaDevAttrMaxTexture1DLinearWidth=69 cudaDevAttrMaxTexture1DMipmappedWidth=77
  cudaDevAttrMaxTexture1DWidth=21 cudaDevAttrMaxTexture2DGatherHeight=46
  cudaDevAttrMaxTexture2DGatherWidth=45 cudaDevAttrMaxTexture2DHeight=23
  cudaDevAttrMaxTexture2DLayeredHeight=28 cudaDevAttrMaxTexture2DLayeredLayers=29
  cudaDevAttrMaxTexture2DLayeredWidth=27 cudaDevAttrMaxTexture2DLinearHeight=71
  cudaDevAttrMaxTexture2DLinearPitch=72 cudaDevAttrMaxTexture2DLinearWidth=70
  cudaDevAttrMaxTexture2DMipmappedHeight=74 cudaDevAttrMaxTexture2DMipmappedWidth=73
  cudaDevAttrMaxTexture2DWidth=22 cudaDevAttrMaxTexture3DDepth=26 cudaDevAttrMaxTexture3DDepthAlt=49
  cudaDevAttrMaxTexture3DHeight=25 cudaDevAttrMaxTexture3DHeightAlt=48
  cudaDevAttrMaxTexture3DWidth=24 cudaDevAttrMaxTexture3DWidthAlt=47
  cudaDevAttrMaxTextureCubemapLayeredLayers=54 cudaDevAttrMaxTextureCubemapLayeredWidth=53
  cudaDevAttrMaxTextureCubemapWidth=52 cudaDevAttrMaxThreadsPerBlock=1
  cudaDevAttrMaxThreadsPerMultiProcessor=39 cudaDevAttrMaxTimelineSemaphoreInteropSupported=114
  cudaDevAttrMemoryClockRate=36 cudaDevAttrMemoryPoolSupportedHandleTypes=119
  cudaDevAttrMemoryPoolsSupported=115 cudaDevAttrMultiGpuBoardGroupID=85
  cudaDevAttrMultiProcessorCount=16 cudaDevAttrPageableMemoryAccess=88
  cudaDevAttrPageableMemoryAccessUsesHostPageTables=100 cudaDevAttrPciBusId=33
  cudaDevAttrPciDeviceId=34 cudaDevAttrPciDomainId=50 cudaDevAttrReserved92=92
  cudaDevAttrReserved93=93 cudaDevAttrReserved94=94 cudaDevAttrReservedSharedMemoryPerBlock=111
  cudaDevAttrSingleToDoublePrecisionPerfRatio=87 cudaDevAttrSparseCudaArraySupported=112
  cudaDevAttrStreamPrioritiesSupported=78 cudaDevAttrSurfaceAlignment=30 cudaDevAttrTccDriver=35
  cudaDevAttrTextureAlignment=14 cudaDevAttrTexturePitchAlignment=51
  cudaDevAttrTotalConstantMemory=9 cudaDevAttrUnifiedAddressing=41 cudaDevAttrWarpSize=10
  cudaFilterModeLinear=1 cudaFilterModePoint=0 cudaGraphDebugDotFlagsConditionalNodeParams=32768
  cudaGraphDebugDotFlagsEventNodeParams=64 cudaGraphDebugDotFlagsExtSemasSignalNodeParams=128
  cudaGraphDebugDotFlagsExtSemasWaitNodeParams=256 cudaGraphDebugDotFlagsHandles=1024
  cudaGraphDebugDotFlagsHostNodeParams=32 cudaGraphDebugDotFlagsKernelNodeAttributes=512
  cudaGraphDebugDotFlagsKernelNodeParams=4 cudaGraphDebugDotFlagsMemcpyNodeParams=8
  cudaGraphDebugDotFlagsMemsetNodeParams=16 cudaGraphDebugDotFlagsVerbose=1 cudaInvalidDeviceId=-2
  cudaIpcMemLazyEnablePeerAccess=1 cudaLimitDevRuntimePendingLaunchCount=4
  cudaLimitDevRuntimeSyncDepth=3 cudaLimitMallocHeapSize=2 cudaLimitMaxL2FetchGranularity=5
  cudaLimitPrintfFifoSize=1 cudaLimitStackSize=0 cudaMemAdviseSetAccessedBy=5
  cudaMemAdviseSetPreferredLocation=3 cudaMemAdviseSetReadMostly=1 cudaMemAdviseUnsetAccessedBy=6
  cudaMemAdviseUnsetPreferredLocation=4 cudaMemAdviseUnsetReadMostly=2 cudaMemAllocationTypePinned=1
  cudaMemAttachGlobal=1 cudaMemAttachHost=2 cudaMemAttachSingle=4 cudaMemHandleTypeNone=0
  cudaMemHandleTypePosixFileDescriptor=1 cudaMemLocationTypeDevice=1 cudaMemLocationTypeHost=2
  cudaMemLocationTypeHostNuma=3 cudaMemLocationTypeHostNumaCurrent=4 cudaMemLocationTypeInvalid=0
  cudaMemPoolAttrReleaseThreshold=4 cudaMemPoolAttrReservedMemCurrent=5
  cudaMemPoolAttrReservedMemHigh=6 cudaMemPoolAttrUsedMemCurrent=7 cudaMemPoolAttrUsedMemHigh=8
  cudaMemPoolReuseAllowInternalDependencies=3 cudaMemPoolReuseAllowOpportunistic=2
  cudaMemPoolReuseFollowEventDependencies=1 cudaMemoryTypeDevice=2 cudaMemoryTypeHost=1
  cudaReadModeElementType=0 cudaReadModeNormalizedFloat=1 cudaResourceTypeArray=0
  cudaResourceTypeLinear=2 cudaResourceTypeMipmappedArray=1 cudaResourceTypePitch2D=3
cupy_backends/cuda/api/driver CUDADriverError! CUDA_ERROR_INVALID_VALUE=1 CU_AD_FORMAT_FLOAT=32
  CU_AD_FORMAT_HALF=16 CU_AD_FORMAT_SIGNED_INT16=9 CU_AD_FORMAT_SIGNED_INT32=10
  CU_AD_FORMAT_SIGNED_INT8=8 CU_AD_FORMAT_UNSIGNED_INT16=2 CU_AD_FORMAT_UNSIGNED_INT32=3
  CU_AD_FORMAT_UNSIGNED_INT8=1 CU_FUNC_ATTRIBUTE_BINARY_VERSION=6 CU_FUNC_ATTRIBUTE_CACHE_MODE_CA=7
  CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES=2 CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES=3
  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES=8 CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK=0
  CU_FUNC_ATTRIBUTE_NUM_REGS=4 CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT=9
  CU_FUNC_ATTRIBUTE_PTX_VERSION=5 CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES=1 CU_JIT_CACHE_MODE=14
  CU_JIT_ERROR_LOG_BUFFER=5 CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES=6 CU_JIT_FALLBACK_STRATEGY=10
  CU_JIT_FAST_COMPILE=16 CU_JIT_FMA=24 CU_JIT_FTZ=21 CU_JIT_GENERATE_DEBUG_INFO=11
  CU_JIT_GENERATE_LINE_INFO=13 CU_JIT_GLOBAL_SYMBOL_ADDRESSES=18 CU_JIT_GLOBAL_SYMBOL_COUNT=19
  CU_JIT_GLOBAL_SYMBOL_NAMES=17 CU_JIT_INFO_LOG_BUFFER=3 CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES=4
  CU_JIT_INPUT_CUBIN=0 CU_JIT_INPUT_FATBINARY=2 CU_JIT_INPUT_LIBRARY=4 CU_JIT_INPUT_NVVM=5
  CU_JIT_INPUT_OBJECT=3 CU_JIT_INPUT_PTX=1 CU_JIT_LOG_VERBOSE=12 CU_JIT_LTO=20
  CU_JIT_MAX_REGISTERS=0 CU_JIT_NEW_SM3X_OPT=15 CU_JIT_NUM_OPTIONS=25 CU_JIT_OPTIMIZATION_LEVEL=7
  CU_JIT_PREC_DIV=22 CU_JIT_PREC_SQRT=23 CU_JIT_TARGET=9 CU_JIT_TARGET_FROM_CUCONTEXT=8
  CU_JIT_THREADS_PER_BLOCK=1 CU_JIT_WALL_TIME=2 CU_TRSA_OVERRIDE_FORMAT=1
  CU_TRSF_NORMALIZED_COORDINATES=2 CU_TRSF_READ_AS_INTEGER=1 CU_TRSF_SRGB=16
  CU_TR_ADDRESS_MODE_BORDER=3 CU_TR_ADDRESS_MODE_CLAMP=1 CU_TR_ADDRESS_MODE_MIRROR=2
  CU_TR_ADDRESS_MODE_WRAP=0 CU_TR_FILTER_MODE_LINEAR=1 CU_TR_FILTER_MODE_POINT=0 _is_cuda_python
  check_status ctxCreate ctxDestroy ctxGetCurrent ctxGetDevice ctxSetCurrent devicePrimaryCtxRelease
  funcGetAttribute funcSetAttribute get_build_version launchCooperativeKernel launchKernel
  linkAddData linkAddFile linkComplete linkCreate linkDestroy moduleGetFunction moduleGetGlobal
  moduleLoad moduleLoadData moduleUnload occupancyMaxActiveBlocksPerMultiprocessor
  occupancyMaxPotentialBlockSize streamGetCtx
cupy_backends/cuda/api/runtime CUDARuntimeError>cupy/cuda/memory: CUDA_C_16F=6 CUDA_C_32F=4
  CUDA_C_32I=11 CUDA_C_64F=5 CUDA_C_8I=7 CUDA_C_8U=9 CUDA_R_16BF=14 CUDA_R_16F=2 CUDA_R_32F=0
  CUDA_R_32I=10 CUDA_R_64F=1 CUDA_R_8I=3 CUDA_R_8U=8 MemPoolProps>cupy/cuda/runtime:
  PointerAttributes>cupy/cuda/runtime: _ThreadLocal _deviceEnsurePeerAccess _export_enum
  _getCUDAMajorVersion _getLocalRuntimeVersion _launchHostFuncUnmanaged
  check_status>cupy/cuda/runtime: createSurfaceObject>cupy/cuda/runtime:
  createTextureObject>cupy/cuda/runtime: cudaAddressModeBorder=3 cudaAddressModeClamp=1
  cudaAddressModeMirror=2 cudaAddressModeWrap=0 cudaArrayDefault=0 cudaArraySurfaceLoadStore=2
  cudaChannelFormatKindFloat=2 cudaChannelFormatKindNone=3 cudaChannelFormatKindSigned=0
  cudaChannelFormatKindUnsigned=1 cudaCpuDeviceId=-1 cudaDevAttrAsyncEngineCount=40
  cudaDevAttrCanFlushRemoteWrites=98 cudaDevAttrCanMapHostMemory=19
  cudaDevAttrCanUseHostPointerForRegisteredMem=91 cudaDevAttrClockRate=13 cudaDevAttrComputeMode=20
  cudaDevAttrComputePreemptionSupported=90 cudaDevAttrConcurrentKernels=31
  cudaDevAttrConcurrentManagedAccess=89 cudaDevAttrCooperativeLaunch=95
  cudaDevAttrCooperativeMultiDeviceLaunch=96 cudaDevAttrDirectManagedMemAccessFromHost=101
  cudaDevAttrEccEnabled=32 cudaDevAttrGPUDirectRDMAFlushWritesOptions=117
  cudaDevAttrGPUDirectRDMASupported=116 cudaDevAttrGPUDirectRDMAWritesOrdering=118
  cudaDevAttrGlobalL1CacheSupported=79 cudaDevAttrGlobalMemoryBusWidth=37 cudaDevAttrGpuOverlap=15
  cudaDevAttrHostNativeAtomicSupported=86 cudaDevAttrHostRegisterReadOnlySupported=113
  cudaDevAttrHostRegisterSupported=99 cudaDevAttrIntegrated=18 cudaDevAttrIsMultiGpuBoard=84
  cudaDevAttrKernelExecTimeout=17 cudaDevAttrL2CacheSize=38 cudaDevAttrLocalL1CacheSupported=80
  cudaDevAttrManagedMemory=83 cudaDevAttrMaxBlockDimX=2 cudaDevAttrMaxBlockDimY=3
  cudaDevAttrMaxBlockDimZ=4 cudaDevAttrMaxBlocksPerMultiprocessor=106 cudaDevAttrMaxGridDimX=5
  cudaDevAttrMaxGridDimY=6 cudaDevAttrMaxGridDimZ=7 cudaDevAttrMaxPitch=11
  cudaDevAttrMaxRegistersPerBlock=12 cudaDevAttrMaxRegistersPerMultiprocessor=82
  cudaDevAttrMaxSharedMemoryPerBlock=8 cudaDevAttrMaxSharedMemoryPerBlockOptin=97
  cudaDevAttrMaxSharedMemoryPerMultiprocessor=81 cudaDevAttrMaxSurface1DLayeredLayers=62
  cudaDevAttrMaxSurface1DLayeredWidth=61 cudaDevAttrMaxSurface1DWidth=55
  cudaDevAttrMaxSurface2DHeight=57 cudaDevAttrMaxSurface2DLayeredHeight=64
  cudaDevAttrMaxSurface2DLayeredLayers=65 cudaDevAttrMaxSurface2DLayeredWidth=63
  cudaDevAttrMaxSurface2DWidth=56 cudaDevAttrMaxSurface3DDepth=60 cudaDevAttrMaxSurface3DHeight=59
  cudaDevAttrMaxSurface3DWidth=58 cudaDevAttrMaxSurfaceCubemapLayeredLayers=68
  cudaDevAttrMaxSurfaceCubemapLayeredWidth=67 cudaDevAttrMaxSurfaceCubemapWidth=66
  cudaDevAttrMaxTexture1DLayeredLayers=43 cudaDevAttrMaxTexture1DLayeredWidth=42
  cudaDevAttrMaxTexture1DLinearWidth=69 cudaDevAttrMaxTexture1DMipmappedWidth=77
  cudaDevAttrMaxTexture1DWidth=21 cudaDevAttrMaxTexture2DGatherHeight=46
  cudaDevAttrMaxTexture2DGatherWidth=45 cudaDevAttrMaxTexture2DHeight=23
  cudaDevAttrMaxTexture2DLayeredHeight=28 cudaDevAttrMaxTexture2DLayeredLayers=29
  cudaDevAttrMaxTexture2DLayeredWidth=27 cudaDevAttrMaxTexture2DLinearHeight=71
  cudaDevAttrMaxTexture2DLinearPitch=72 cudaDevAttrMaxTexture2DLinearWidth=70
  cudaDevAttrMaxTexture2DMipmappedHeight=74 cudaDevAttrMaxTexture2DMipmappedWidth=73
  cudaDevAttrMaxTexture2DWidth=22 cudaDevAttrMaxTexture3DDepth=26 cudaDevAttrMaxTexture3DDepthAlt=49
  cudaDevAttrMaxTexture3DHeight=25 cudaDevAttrMaxTexture3DHeightAlt=48
  cudaDevAttrMaxTexture3DWidth=24 cudaDevAttrMaxTexture3DWidthAlt=47
  cudaDevAttrMaxTextureCubemapLayeredLayers=54 cudaDevAttrMaxTextureCubemapLayeredWidth=53
  cudaDevAttrMaxTextureCubemapWidth=52 cudaDevAttrMaxThreadsPerBlock=1
  cudaDevAttrMaxThreadsPerMultiProcessor=39 cudaDevAttrMaxTimelineSemaphoreInteropSupported=114
  cudaDevAttrMemoryClockRate=36 cudaDevAttrMemoryPoolSupportedHandleTypes=119
  cudaDevAttrMemoryPoolsSupported=115 cudaDevAttrMultiGpuBoardGroupID=85
  cudaDevAttrMultiProcessorCount=16 cudaDevAttrPageableMemoryAccess=88
  cudaDevAttrPageableMemoryAccessUsesHostPageTables=100 cudaDevAttrPciBusId=33
  cudaDevAttrPciDeviceId=34 cudaDevAttrPciDomainId=50 cudaDevAttrReserved92=92
  cudaDevAttrReserved93=93 cudaDevAttrReserved94=94 cudaDevAttrReservedSharedMemoryPerBlock=111
  cudaDevAttrSingleToDoublePrecisionPerfRatio=87 cudaDevAttrSparseCudaArraySupported=112
  cudaDevAttrStreamPrioritiesSupported=78 cudaDevAttrSurfaceAlignment=30 cudaDevAttrTccDriver=35
  cudaDevAttrTextureAlignment=14 cudaDevAttrTexturePitchAlignment=51
  cudaDevAttrTotalConstantMemory=9 cudaDevAttrUnifiedAddressing=41 cudaDevAttrWarpSize=10
  cudaFilterModeLinear=1 cudaFilterModePoint=0 cudaGraphDebugDotFlagsConditionalNodeParams=32768
  cudaGraphDebugDotFlagsEventNodeParams=64 cudaGraphDebugDotFlagsExtSemasSignalNodeParams=128
  cudaGraphDebugDotFlagsExtSemasWaitNodeParams=256 cudaGraphDebugDotFlagsHandles=1024
  cudaGraphDebugDotFlagsHostNodeParams=32 cudaGraphDebugDotFlagsKernelNodeAttributes=512
  cudaGraphDebugDotFlagsKernelNodeParams=4 cudaGraphDebugDotFlagsMemcpyNodeParams=8
  cudaGraphDebugDotFlagsMemsetNodeParams=16 cudaGraphDebugDotFlagsVerbose=1 cudaInvalidDeviceId=-2
  cudaIpcMemLazyEnablePeerAccess=1 cudaLimitDevRuntimePendingLaunchCount=4
  cudaLimitDevRuntimeSyncDepth=3 cudaLimitMallocHeapSize=2 cudaLimitMaxL2FetchGranularity=5
  cudaLimitPrintfFifoSize=1 cudaLimitStackSize=0 cudaMemAdviseSetAccessedBy=5
  cudaMemAdviseSetPreferredLocation=3 cudaMemAdviseSetReadMostly=1 cudaMemAdviseUnsetAccessedBy=6
  cudaMemAdviseUnsetPreferredLocation=4 cudaMemAdviseUnsetReadMostly=2 cudaMemAllocationTypePinned=1
  cudaMemAttachGlobal=1 cudaMemAttachHost=2 cudaMemAttachSingle=4 cudaMemHandleTypeNone=0
  cudaMemHandleTypePosixFileDescriptor=1 cudaMemLocationTypeDevice=1 cudaMemLocationTypeHost=2
  cudaMemLocationTypeHostNuma=3 cudaMemLocationTypeHostNumaCurrent=4 cudaMemLocationTypeInvalid=0
  cudaMemPoolAttrReleaseThreshold=4 cudaMemPoolAttrReservedMemCurrent=5
  cudaMemPoolAttrReservedMemHigh=6 cudaMemPoolAttrUsedMemCurrent=7 cudaMemPoolAttrUsedMemHigh=8
  cudaMemPoolReuseAllowInternalDependencies=3 cudaMemPoolReuseAllowOpportunistic=2
  cudaMemPoolReuseFollowEventDependencies=1 cudaMemoryTypeDevice=2 cudaMemoryTypeHost=1
  cudaReadModeElementType=0 cudaReadModeNormalizedFloat=1 cudaResourceTypeArray=0
  cudaResourceTypeLinear=2 cudaResourceTypeMipmappedArray=1 cudaResourceTypePitch2D=3
  destroySurfaceObject>cupy/cuda/runtime: destroyTextureObject>cupy/cuda/runtime:
  deviceCanAccessPeer>cupy/cuda/runtime: deviceDisablePeerAccess>cupy/cuda/runtime:
  deviceEnablePeerAccess>cupy/cuda/runtime: deviceGetAttribute>cupy/cuda/runtime:
  deviceGetByPCIBusId>cupy/cuda/runtime: deviceGetDefaultMemPool>cupy/cuda/runtime:
  deviceGetLimit>cupy/cuda/runtime: deviceGetMemPool>cupy/cuda/runtime:
  deviceGetPCIBusId>cupy/cuda/runtime: deviceSetLimit>cupy/cuda/runtime:
  deviceSetMemPool>cupy/cuda/runtime: deviceSynchronize>cupy/cuda/runtime:
  driverGetVersion>cupy/cuda/runtime: eventBlockingSync=1 eventCreate>cupy/cuda/runtime:
  eventCreateWithFlags>cupy/cuda/runtime: eventDefault=0 eventDestroy>cupy/cuda/runtime:
  eventDisableTiming=2 eventElapsedTime>cupy/cuda/runtime: eventInterprocess=4
  eventQuery>cupy/cuda/runtime: eventRecord>cupy/cuda/runtime: eventSynchronize>cupy/cuda/runtime:
  free>cupy/cuda/runtime: freeArray>cupy/cuda/runtime: freeAsync>cupy/cuda/runtime:
  freeHost>cupy/cuda/runtime: getDevice>cupy/cuda/runtime: getDeviceCount>cupy/cuda/runtime:
  getDeviceProperties>cupy/cuda/runtime: graphDebugDotPrint>cupy/cuda/runtime:
  graphDestroy>cupy/cuda/runtime: graphExecDestroy>cupy/cuda/runtime:
  graphInstantiate>cupy/cuda/runtime: graphLaunch>cupy/cuda/runtime: graphUpload>cupy/cuda/runtime:
  hostAlloc>cupy/cuda/runtime: hostAllocDefault=0 hostAllocMapped=2 hostAllocPortable=1
  hostAllocWriteCombined=4 hostRegister>cupy/cuda/runtime: hostUnregister>cupy/cuda/runtime:
  ipcCloseMemHandle>cupy/cuda/runtime: ipcGetEventHandle>cupy/cuda/runtime:
  ipcGetMemHandle>cupy/cuda/runtime: ipcOpenEventHandle>cupy/cuda/runtime:
  ipcOpenMemHandle>cupy/cuda/runtime: is_hip=False launchHostFunc>cupy/cuda/runtime:
  malloc>cupy/cuda/runtime: malloc3DArray>cupy/cuda/runtime: mallocArray>cupy/cuda/runtime:
  mallocAsync>cupy/cuda/runtime: mallocFromPoolAsync>cupy/cuda/runtime:
  mallocManaged>cupy/cuda/runtime: memAdvise>cupy/cuda/runtime: memGetInfo>cupy/cuda/runtime:
  memPoolCreate>cupy/cuda/runtime: memPoolDestroy>cupy/cuda/runtime:
  memPoolGetAttribute>cupy/cuda/runtime: memPoolSetAttribute>cupy/cuda/runtime:
  memPoolTrimTo>cupy/cuda/runtime: memPrefetchAsync>cupy/cuda/runtime: memcpy>cupy/cuda/runtime:
  memcpy2D>cupy/cuda/runtime: memcpy2DAsync>cupy/cuda/runtime: memcpy2DFromArray>cupy/cuda/runtime:
  memcpy2DFromArrayAsync>cupy/cuda/runtime: memcpy2DToArray>cupy/cuda/runtime:
  memcpy2DToArrayAsync>cupy/cuda/runtime: memcpy3D>cupy/cuda/runtime:
  memcpy3DAsync>cupy/cuda/runtime: memcpyAsync>cupy/cuda/runtime: memcpyDefault=4
  memcpyDeviceToDevice=3 memcpyDeviceToHost=2 memcpyHostToDevice=1 memcpyHostToHost=0
  memcpyPeer>cupy/cuda/runtime: memcpyPeerAsync>cupy/cuda/runtime: memoryTypeDevice=2
  memoryTypeHost=1 memoryTypeManaged=3 memoryTypeUnregistered=0 memset>cupy/cuda/runtime:
  memsetAsync>cupy/cuda/runtime: pointerGetAttributes>cupy/cuda/runtime:
  pointerGetMemoryType>cupy/cuda/runtime: profilerStart>cupy/cuda/profiler:start
  profilerStop>cupy/cuda/profiler:stop runtimeGetVersion>cupy/cuda/runtime:
  setDevice>cupy/cuda/runtime: streamAddCallback>cupy/cuda/runtime:
  streamBeginCapture>cupy/cuda/runtime: streamCaptureModeGlobal=0 streamCaptureModeRelaxed=2
  streamCaptureModeThreadLocal=1 streamCaptureStatusActive=1 streamCaptureStatusInvalidated=2
  streamCaptureStatusNone=0 streamCreate>cupy/cuda/runtime: streamCreateWithFlags>cupy/cuda/runtime:
  streamCreateWithPriority>cupy/cuda/runtime: streamDefault=0 streamDestroy>cupy/cuda/runtime:
  streamEndCapture>cupy/cuda/runtime: streamGetFlags>cupy/cuda/runtime:
  streamGetPriority>cupy/cuda/runtime: streamIsCapturing>cupy/cuda/runtime: streamLegacy=1
  streamNonBlocking=1 streamPerThread=2 streamQuery>cupy/cuda/runtime:
  streamSynchronize>cupy/cuda/runtime: streamWaitEvent>cupy/cuda/runtime:
cupy_backends/cuda/libs _runtime>cupy_backends/cuda/api/runtime _submodules _submodules_runtime_link
  _warn_deprecated
cupy_backends/cuda/libs/_cutensor *
cupy_backends/cuda/libs/cublas CUBLASError! CUBLAS_COMPUTE_16F=64 CUBLAS_COMPUTE_16F_PEDANTIC=65
  CUBLAS_COMPUTE_32F=68 CUBLAS_COMPUTE_32F_FAST_16BF=75 CUBLAS_COMPUTE_32F_FAST_16F=74
  CUBLAS_COMPUTE_32F_FAST_TF32=77 CUBLAS_COMPUTE_32F_PEDANTIC=69 CUBLAS_COMPUTE_32I=72
  CUBLAS_COMPUTE_32I_PEDANTIC=73 CUBLAS_COMPUTE_64F=70 CUBLAS_COMPUTE_64F_PEDANTIC=71
  CUBLAS_DEFAULT_MATH=0 CUBLAS_DIAG_NON_UNIT=0 CUBLAS_DIAG_UNIT=1 CUBLAS_FILL_MODE_LOWER=0
  CUBLAS_FILL_MODE_UPPER=1 CUBLAS_GEMM_DEFAULT=-1 CUBLAS_GEMM_DEFAULT_TENSOR_OP=99
  CUBLAS_GEMM_DFALT=-1 CUBLAS_GEMM_DFALT_TENSOR_OP=99 CUBLAS_OP_C=2 CUBLAS_OP_N=0 CUBLAS_OP_T=1
  CUBLAS_POINTER_MODE_DEVICE=1 CUBLAS_POINTER_MODE_HOST=0 CUBLAS_SIDE_LEFT=0 CUBLAS_SIDE_RIGHT=1
  CUBLAS_TENSOR_OP_MATH=1 caxpy cdgmm cdotc cdotu cgeam cgemm cgemmBatched cgemmStridedBatched cgemv
  cgerc cgeru cgetrfBatched cgetriBatched cgetrsBatched check_status create cscal csscal csyrk ctrsm
  ctrsmBatched dasum daxpy ddgmm ddot destroy dgeam dgemm dgemmBatched dgemmStridedBatched dgemv
  dger dgetrfBatched dgetriBatched dgetrsBatched dnrm2 dsbmv dscal dsyrk dtpttr dtrsm dtrsmBatched
  dtrttp dzasum dznrm2 gemmBatchedEx gemmEx gemmStridedBatchedEx getMathMode getPointerMode
  getStream getVersion icamax icamin idamax idamin isamax isamin izamax izamin sasum saxpy scasum
  scnrm2 sdgmm sdot setMathMode setPointerMode setStream sgeam sgemm sgemmBatched sgemmEx
  sgemmStridedBatched sgemv sger sgetrfBatched sgetriBatched sgetrsBatched snrm2 ssbmv sscal ssyrk
  stpttr strsm strsmBatched strttp zaxpy zdgmm zdotc zdotu zdscal zgeam zgemm zgemmBatched
  zgemmStridedBatched zgemv zgerc zgeru zgetrfBatched zgetriBatched zgetrsBatched zscal zsyrk ztrsm
  ztrsmBatched
cupy_backends/cuda/libs/curand CURANDError! CURAND_ORDERING_PSEUDO_BEST=100
  CURAND_ORDERING_PSEUDO_DEFAULT=101 CURAND_ORDERING_PSEUDO_SEEDED=102
  CURAND_ORDERING_QUASI_DEFAULT=201 CURAND_RNG_PSEUDO_DEFAULT=100 CURAND_RNG_PSEUDO_MRG32K3A=121
  CURAND_RNG_PSEUDO_MT19937=142 CURAND_RNG_PSEUDO_MTGP32=141 CURAND_RNG_PSEUDO_PHILOX4_32_10=161
  CURAND_RNG_PSEUDO_XORWOW=101 CURAND_RNG_QUASI_DEFAULT=200 CURAND_RNG_QUASI_SCRAMBLED_SOBOL32=202
  CURAND_RNG_QUASI_SCRAMBLED_SOBOL64=204 CURAND_RNG_QUASI_SOBOL32=201 CURAND_RNG_QUASI_SOBOL64=203
  STATUS check_status createGenerator destroyGenerator generate generateLogNormal
  generateLogNormalDouble generateLongLong generateNormal generateNormalDouble generatePoisson
  generateUniform generateUniformDouble getVersion setGeneratorOffset setGeneratorOrdering
  setPseudoRandomGeneratorSeed setStream
cupy_backends/cuda/libs/cusolver CUSOLVERError! CUSOLVER_EIG_MODE_NOVECTOR=0
  CUSOLVER_EIG_MODE_VECTOR=1 CUSOLVER_EIG_TYPE_1=1 CUSOLVER_EIG_TYPE_2=2 CUSOLVER_EIG_TYPE_3=3
  _getVersion _getVersionNumber ccgels ccgels_bufferSize ccgesv ccgesv_bufferSize ccsreigvsi
  ccsrlsvchol ccsrlsvqr cgebrd cgebrd_bufferSize cgeqrf cgeqrf_bufferSize cgesvd cgesvd_bufferSize
  cgesvdaStridedBatched cgesvdaStridedBatched_bufferSize cgesvdj cgesvdjBatched
  cgesvdjBatched_bufferSize cgesvdj_bufferSize cgetrf cgetrf_bufferSize cgetrs check_status cheevd
  cheevd_bufferSize cheevj cheevjBatched cheevjBatched_bufferSize cheevj_bufferSize ckgels
  ckgels_bufferSize ckgesv ckgesv_bufferSize cormqr cpotrf cpotrfBatched cpotrf_bufferSize cpotrs
  cpotrsBatched create createGesvdjInfo createParams createSyevjInfo csytrf csytrf_bufferSize cungqr
  cungqr_bufferSize cunmqr cunmqr_bufferSize cygels cygels_bufferSize cygesv cygesv_bufferSize
  dcsreigvsi dcsrlsvchol dcsrlsvqr ddgels ddgels_bufferSize ddgesv ddgesv_bufferSize destroy
  destroyGesvdjInfo destroyParams destroySyevjInfo dgebrd dgebrd_bufferSize dgeqrf dgeqrf_bufferSize
  dgesvd dgesvd_bufferSize dgesvdaStridedBatched dgesvdaStridedBatched_bufferSize dgesvdj
  dgesvdjBatched dgesvdjBatched_bufferSize dgesvdj_bufferSize dgetrf dgetrf_bufferSize dgetrs dhgels
  dhgels_bufferSize dhgesv dhgesv_bufferSize dorgqr dorgqr_bufferSize dormqr dormqr_bufferSize
  dpotrf dpotrfBatched dpotrf_bufferSize dpotrs dpotrsBatched dsgels dsgels_bufferSize dsgesv
  dsgesv_bufferSize dsyevd dsyevd_bufferSize dsyevj dsyevjBatched dsyevjBatched_bufferSize
  dsyevj_bufferSize dsytrf dsytrf_bufferSize dxgels dxgels_bufferSize dxgesv dxgesv_bufferSize
  getProperty getStream scsreigvsi scsrlsvchol scsrlsvqr setStream sgebrd sgebrd_bufferSize sgeqrf
  sgeqrf_bufferSize sgesvd sgesvd_bufferSize sgesvdaStridedBatched sgesvdaStridedBatched_bufferSize
  sgesvdj sgesvdjBatched sgesvdjBatched_bufferSize sgesvdj_bufferSize sgetrf sgetrf_bufferSize
  sgetrs shgels shgels_bufferSize shgesv shgesv_bufferSize sorgqr sorgqr_bufferSize sormqr
  sormqr_bufferSize spCreate spDestroy spGetStream spSetStream spotrf spotrfBatched
  spotrf_bufferSize spotrs spotrsBatched ssgels ssgels_bufferSize ssgesv ssgesv_bufferSize ssyevd
  ssyevd_bufferSize ssyevj ssyevjBatched ssyevjBatched_bufferSize ssyevj_bufferSize ssytrf
  ssytrf_bufferSize sxgels sxgels_bufferSize sxgesv sxgesv_bufferSize xgeev xgeev_bufferSize
  xgesvdjGetResidual xgesvdjGetSweeps xgesvdjSetMaxSweeps xgesvdjSetSortEig xgesvdjSetTolerance
  xsyevd xsyevd_bufferSize xsyevjGetResidual xsyevjGetSweeps xsyevjSetMaxSweeps xsyevjSetSortEig
  xsyevjSetTolerance zcgels zcgels_bufferSize zcgesv zcgesv_bufferSize zcsreigvsi zcsrlsvchol
  zcsrlsvqr zgebrd zgebrd_bufferSize zgeqrf zgeqrf_bufferSize zgesvd zgesvd_bufferSize
  zgesvdaStridedBatched zgesvdaStridedBatched_bufferSize zgesvdj zgesvdjBatched
  zgesvdjBatched_bufferSize zgesvdj_bufferSize zgetrf zgetrf_bufferSize zgetrs zheevd
  zheevd_bufferSize zheevj zheevjBatched zheevjBatched_bufferSize zheevj_bufferSize zkgels
  zkgels_bufferSize zkgesv zkgesv_bufferSize zormqr zpotrf zpotrfBatched zpotrf_bufferSize zpotrs
  zpotrsBatched zsytrf zsytrf_bufferSize zungqr zungqr_bufferSize zunmqr zunmqr_bufferSize zygels
  zygels_bufferSize zygesv zygesv_bufferSize zzgels zzgels_bufferSize zzgesv zzgesv_bufferSize
cupy_backends/cuda/libs/cusparse CUSPARSE_ACTION_NUMERIC=1 CUSPARSE_ACTION_SYMBOLIC=0
  CUSPARSE_COOMM_ALG1=1 CUSPARSE_COOMM_ALG2=2 CUSPARSE_COOMM_ALG3=3 CUSPARSE_COOMV_ALG=1
  CUSPARSE_CSR2CSC_ALG1=1 CUSPARSE_CSR2CSC_ALG2=2 CUSPARSE_CSRMM_ALG1=4 CUSPARSE_CSRMV_ALG1=2
  CUSPARSE_CSRMV_ALG2=3 CUSPARSE_DENSETOSPARSE_ALG_DEFAULT=0 CUSPARSE_DIAG_TYPE_NON_UNIT=0
  CUSPARSE_DIAG_TYPE_UNIT=1 CUSPARSE_DIRECTION_COLUMN=1 CUSPARSE_DIRECTION_ROW=0
  CUSPARSE_FILL_MODE_LOWER=0 CUSPARSE_FILL_MODE_UPPER=1 CUSPARSE_FORMAT_COO=3
  CUSPARSE_FORMAT_COO_AOS=4 CUSPARSE_FORMAT_CSC=2 CUSPARSE_FORMAT_CSR=1 CUSPARSE_INDEX_16U=1
  CUSPARSE_INDEX_32I=2 CUSPARSE_INDEX_64I=3 CUSPARSE_INDEX_BASE_ONE=1 CUSPARSE_INDEX_BASE_ZERO=0
  CUSPARSE_MATRIX_TYPE_GENERAL=0 CUSPARSE_MATRIX_TYPE_HERMITIAN=2 CUSPARSE_MATRIX_TYPE_SYMMETRIC=1
  CUSPARSE_MATRIX_TYPE_TRIANGULAR=3 CUSPARSE_MM_ALG_DEFAULT=0 CUSPARSE_MV_ALG_DEFAULT=0
  CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE=2 CUSPARSE_OPERATION_NON_TRANSPOSE=0
  CUSPARSE_OPERATION_TRANSPOSE=1 CUSPARSE_ORDER_COL=1 CUSPARSE_ORDER_ROW=2
  CUSPARSE_POINTER_MODE_DEVICE=1 CUSPARSE_POINTER_MODE_HOST=0 CUSPARSE_SOLVE_POLICY_NO_LEVEL=0
  CUSPARSE_SOLVE_POLICY_USE_LEVEL=1 CUSPARSE_SPARSETODENSE_ALG_DEFAULT=0 CUSPARSE_SPGEAM_ALG1=1
  CUSPARSE_SPGEAM_ALG_DEFAULT=0 CUSPARSE_SPGEMM_ALG1=3 CUSPARSE_SPGEMM_ALG2=4 CUSPARSE_SPGEMM_ALG3=5
  CUSPARSE_SPGEMM_CSR_ALG_DETERMINITIC=1 CUSPARSE_SPGEMM_CSR_ALG_NONDETERMINITIC=2
  CUSPARSE_SPGEMM_DEFAULT=0 CUSPARSE_SPMAT_DIAG_TYPE=1 CUSPARSE_SPMAT_FILL_MODE=0
  CUSPARSE_SPSM_ALG_DEFAULT=0 CooAoSAttributes CooAttributes CsrAttributes CuSparseError!
  DnMatAttributes DnMatBatchAttributes DnVecAttributes SpVecAttributes cbsric02 cbsric02_analysis
  cbsric02_bufferSize cbsrilu02 cbsrilu02_analysis cbsrilu02_bufferSize cbsrilu02_numericBoost
  ccsr2csr_compress ccsrgeam2 ccsrgeam2_bufferSizeExt ccsric02 ccsric02_analysis ccsric02_bufferSize
  ccsrilu02 ccsrilu02_analysis ccsrilu02_bufferSize ccsrilu02_numericBoost cgpsvInterleavedBatch
  cgpsvInterleavedBatch_bufferSizeExt cgtsv2 cgtsv2StridedBatch cgtsv2StridedBatch_bufferSizeExt
  cgtsv2_bufferSizeExt cgtsv2_nopivot cgtsv2_nopivot_bufferSizeExt cgtsvInterleavedBatch
  cgtsvInterleavedBatch_bufferSizeExt check_status cnnz cnnz_compress cooGet create
  createBsric02Info createBsrilu02Info createCoo createCsc createCsr createCsric02Info
  createCsrilu02Info createDnMat createDnVec createIdentityPermutation createMatDescr createSpVec
  csr2cscEx2 csr2cscEx2_bufferSize csrGet csrSetPointers dbsric02 dbsric02_analysis
  dbsric02_bufferSize dbsrilu02 dbsrilu02_analysis dbsrilu02_bufferSize dbsrilu02_numericBoost
  dcsr2csr_compress dcsrgeam2 dcsrgeam2_bufferSizeExt dcsric02 dcsric02_analysis dcsric02_bufferSize
  dcsrilu02 dcsrilu02_analysis dcsrilu02_bufferSize dcsrilu02_numericBoost denseToSparse_analysis
  denseToSparse_bufferSize denseToSparse_convert destroy destroyBsric02Info destroyBsrilu02Info
  destroyCsric02Info destroyCsrilu02Info destroyDnMat destroyDnVec destroyMatDescr destroySpMat
  destroySpVec dgpsvInterleavedBatch dgpsvInterleavedBatch_bufferSizeExt dgtsv2 dgtsv2StridedBatch
  dgtsv2StridedBatch_bufferSizeExt dgtsv2_bufferSizeExt dgtsv2_nopivot dgtsv2_nopivot_bufferSizeExt
  dgtsvInterleavedBatch dgtsvInterleavedBatch_bufferSizeExt dnMatGet dnMatGetStridedBatch
  dnMatGetValues dnMatSetStridedBatch dnMatSetValues dnVecGet dnVecGetValues dnVecSetValues dnnz
  dnnz_compress gather getStream getVersion get_build_version is_cuda_python_build sbsric02
  sbsric02_analysis sbsric02_bufferSize sbsrilu02 sbsrilu02_analysis sbsrilu02_bufferSize
  sbsrilu02_numericBoost scsr2csr_compress scsrgeam2 scsrgeam2_bufferSizeExt scsric02
  scsric02_analysis scsric02_bufferSize scsrilu02 scsrilu02_analysis scsrilu02_bufferSize
  scsrilu02_numericBoost setMatDiagType setMatFillMode setMatIndexBase setMatType setPointerMode
  setStream sgpsvInterleavedBatch sgpsvInterleavedBatch_bufferSizeExt sgtsv2 sgtsv2StridedBatch
  sgtsv2StridedBatch_bufferSizeExt sgtsv2_bufferSizeExt sgtsv2_nopivot sgtsv2_nopivot_bufferSizeExt
  sgtsvInterleavedBatch sgtsvInterleavedBatch_bufferSizeExt snnz snnz_compress spGEAM
  spGEAM_bufferSize spGEAM_createDescr spGEAM_destroyDescr spGEAM_nnz spGEMM_compute spGEMM_copy
  spGEMM_createDescr spGEMM_destroyDescr spGEMM_workEstimation spMM spMM_bufferSize spMV
  spMV_bufferSize spMatGetFormat spMatGetIndexBase spMatGetSize spMatGetStridedBatch spMatGetValues
  spMatSetAttribute spMatSetValues spSM_analysis spSM_bufferSize spSM_createDescr spSM_destroyDescr
  spSM_solve spVV spVV_bufferSize spVecGet spVecGetIndexBase spVecGetValues spVecSetValues
  sparseToDense sparseToDense_bufferSize xbsric02_zeroPivot xbsrilu02_zeroPivot xcoo2csr
  xcoosortByColumn xcoosortByRow xcoosort_bufferSizeExt xcscsort xcscsort_bufferSizeExt xcsr2coo
  xcsrgeam2Nnz xcsric02_zeroPivot xcsrilu02_zeroPivot xcsrsort xcsrsort_bufferSizeExt zbsric02
  zbsric02_analysis zbsric02_bufferSize zbsrilu02 zbsrilu02_analysis zbsrilu02_bufferSize
  zbsrilu02_numericBoost zcsr2csr_compress zcsrgeam2 zcsrgeam2_bufferSizeExt zcsric02
  zcsric02_analysis zcsric02_bufferSize zcsrilu02 zcsrilu02_analysis zcsrilu02_bufferSize
  zcsrilu02_numericBoost zgpsvInterleavedBatch zgpsvInterleavedBatch_bufferSizeExt zgtsv2
  zgtsv2StridedBatch zgtsv2StridedBatch_bufferSizeExt zgtsv2_bufferSizeExt zgtsv2_nopivot
  zgtsv2_nopivot_bufferSizeExt zgtsvInterleavedBatch zgtsvInterleavedBatch_bufferSizeExt znnz
  znnz_compress
cupy_backends/cuda/libs/cusparselt *
cupy_backends/cuda/libs/cutensor *
cupy_backends/cuda/libs/nccl *
cupy_backends/cuda/libs/nvrtc NVRTCError! addNameExpression check_status compileProgram
  createProgram destroyProgram getCUBIN getLTOIR getLoweredName getPTX getProgramLog
  getSupportedArchs getVersion
cupy_backends/cuda/libs/nvtx Mark>cupy/cuda/nvtx: MarkC>cupy/cuda/nvtx: RangeEnd>cupy/cuda/nvtx:
  RangePop>cupy/cuda/nvtx: RangePush>cupy/cuda/nvtx: RangePushC>cupy/cuda/nvtx:
  RangeStart>cupy/cuda/nvtx: available=True
cupy_backends/cuda/stream _ThreadLocal get_default_stream_ptr
cupyx DeviceSynchronized! GeneralizedUFunc allow_synchronize empty_like_pinned empty_pinned errstate
  get_runtime_info geterr rsqrt scatter_add scatter_max scatter_min seterr zeros_like_pinned
  zeros_pinned
cupyx/_cusolver _available_compute_capability _available_cuda_version _available_hip_version
  _geqrf_orgqr_batched>cupyx/cusolver: _gesvd_batched>cupyx/cusolver:
  _gesvdj_batched>cupyx/cusolver: _syevj_batched>cupyx/cusolver: check_availability>cupyx/cusolver:
  csrlsvqr>cupyx/cusolver: gels>cupyx/cusolver: gesv>cupyx/cusolver: gesvda>cupyx/cusolver:
  gesvdj>cupyx/cusolver: syevj>cupyx/cusolver:
cupyx/_cutensor *
cupyx/_gufunc GeneralizedUFunc>cupyx:
cupyx/_pinned_array _update_shape empty_like_pinned>cupyx: empty_pinned>cupyx:
  zeros_like_pinned>cupyx: zeros_pinned>cupyx:
cupyx/_rsqrt create_ufunc>cupy/_core: rsqrt>cupyx:
cupyx/_runtime _InstallInfo _RuntimeInfo _dir_or_none _eval_or_error _load_and_get_path
  _version_and_path get_install_info get_runtime_info>cupyx: is_hip=False
cupyx/_scatter scatter_add>cupyx: scatter_max>cupyx: scatter_min>cupyx:
cupyx/_texture _affine_transform_2d_array_kernel _affine_transform_3d_array_kernel
  _create_texture_object affine_transformation
cupyx/_ufunc_config errstate>cupyx: get_config_divide get_config_invalid get_config_linalg
  get_config_over get_config_under geterr>cupyx: seterr>cupyx:
cupyx/cusolver _available_compute_capability _available_cuda_version _available_hip_version
  _geqrf_orgqr_batched _gesvd_batched _gesvdj_batched
  _libs_cusolver>cupy_backends/cuda/libs/cusolver _syevj_batched check_availability csrlsvqr gels
  gesv gesvda gesvdj syevj
cupyx/cusparse BaseDescriptor DnMatDescriptor DnVecDescriptor MatDescriptor SpMatDescriptor
  SpSMDescriptor SpVecDescriptor _CSR_DENSE_MATMUL_WORK_BYTES=134217728 _SPMM_MAX_DENSE_COLS=1048560
  _SpSM _argsort_major_minor _available_cusparse_version _available_hipsparse_version _build_indptr
  _call_cusparse _cast_common_type _check_int32_indices _csr>cupyx/scipy/sparse/_csr _cupy>cupy
  _cupy_csr_add _cupy_csr_dense_matmul _cupy_csrgeam_int64 _cupy_spgemm_int64
  _cupy_transpose_compressed _cusparse>cupy_backends/cuda/libs/cusparse _device>cupy/cuda/device
  _driver>cupy_backends/cuda/api/driver _dtype>cupy/_core/_dtype _dtype_to_IndexType
  _get_avail_version_from_spec _indptr_to_coo _is_csc_type _is_csr_or_coo_type _is_csr_type
  _needs_cupy_fallback _needs_cupy_spgemm _runtime>cupy_backends/cuda/api/runtime
  _sputils>cupyx/scipy/sparse/_sputils _stream>cupy/cuda/stream _transpose_flag
  _transpose_needs_cupy _util>cupy/_util _with_indices_dtype check_availability coo2csc coo2csr
  coosort csc2coo csc2csr csc2csrEx2 csc2dense cscsort csr2coo csr2csc csr2cscEx2 csr2csr_compress
  csr2dense csrgeam csrgeam2 csrgemm csrgemm2 csrilu02 csrmm csrmm2 csrmv csrsm2 csrsort cupyx>cupyx
  dense2csc dense2csr denseToSparse getVersion sparseToDense spgeam spgemm spmm spmv spsm
cupyx/cutensor *
cupyx/distributed NCCLBackend init_process_group
cupyx/distributed/_comm _Backend
cupyx/distributed/_init NCCLBackend>cupyx/distributed: _backends
  init_process_group>cupyx/distributed:
cupyx/distributed/_klv_utils _VALUE_BUFFER_SIZE=256 action_t create_value_bytes get_action_t
  get_result_action_t get_value_from_bytes result_action_t
cupyx/distributed/_nccl_comm NCCLBackend>cupyx/distributed: _Backend>cupyx/distributed/_comm:
  _DenseNCCLCommunicator _SparseNCCLCommunicator _empty_like _get_nccl_dtype_and_count
  _get_sparse_type _make_sparse_empty _mpi_available=False _nccl_dtypes _nccl_ops
cupyx/distributed/_store ExceptionAwareProcess TCPStore TCPStoreProxy _DEFAULT_HOST
  _DEFAULT_PORT=13333 _exit _exit_mode=False
cupyx/distributed/_store_actions ActionError Actions Barrier Get Set _BarrierImpl execute_action
cupyx/distributed/array DistributedArray MAX MIN Mode PROD REPLICA SUM distributed_array
  make_2d_index_map matmul
cupyx/distributed/array/_array Device>cupy/cuda: DistributedArray>cupyx/distributed/array:
  Stream>cupy/cuda: _Chunk _Communicator _MultiDeviceDummyMemory _MultiDeviceDummyPointer
  _make_chunk_async _make_chunk_sync distributed_array>cupyx/distributed/array:
  get_current_stream>cupy/cuda: ndarray>cupy:
cupyx/distributed/array/_chunk Device>cupy/cuda: Event>cupy/cuda: Stream>cupy/cuda:
  _ArrayPlaceholder _Chunk>cupyx/distributed/array/_array:
  _Communicator>cupyx/distributed/array/_array: _all_reduce_intersections
  get_current_stream>cupy/cuda: ndarray>cupy:
cupyx/distributed/array/_data_transfer Device>cupy/cuda: Event>cupy/cuda: Stream>cupy/cuda:
  _AsyncData _Communicator>cupyx/distributed/array/_array:
  _MockCommunicator>cupyx/distributed/array/_array:_Communicator _create_communicators
  _get_nccl_dtype_and_count>cupyx/distributed/_nccl_comm: _transfer get_current_stream>cupy/cuda:
  ndarray>cupy:
cupyx/distributed/array/_elementwise Device>cupy/cuda: Stream>cupy/cuda: _change_all_to_replica_mode
  _execute _execute_kernel _execute_peer_access _find_updates _is_peer_access_needed
  _prepare_chunks_array get_current_stream>cupy/cuda: ndarray>cupy:
cupyx/distributed/array/_index_arith _crt _extgcd _index_for_subindex _index_for_subslice
  _index_intersection _normalize_index _normalize_index_map _shape_after_indexing
  _slice_intersection
cupyx/distributed/array/_linalg _Blocking _append_one_to_shape _convert_to_slices _convert_to_tuples
  _find_blocking _group_by_batch _make_execution_plan _pop_from_shape _pop_front_from_shape
  _prepend_one_to_shape _reshape_array_with make_2d_index_map>cupyx/distributed/array:
  matmul>cupyx/distributed/array:
cupyx/distributed/array/_modes MAX MIN PROD REPLICA SUM _OpMode _max_value_of _min_value_of _one_of
  _zero_of
cupyx/distributed/array/_reduction _execute
cupyx/jit _n_functions_upperlimit=100 atomic_add atomic_and atomic_cas atomic_dec atomic_exch
  atomic_inc atomic_max atomic_min atomic_or atomic_sub atomic_xor blockDim blockIdx grid gridDim
  gridsize laneid range rawkernel shared_memory shfl_down_sync shfl_sync shfl_up_sync shfl_xor_sync
  syncthreads syncwarp threadIdx warpsize
cupyx/jit/_builtin_funcs AtomicOp BuiltinFunc>cupyx/jit/cg:_BuiltinFunc
  Constant>cupyx/jit/cg:_Constant Data>cupyx/jit/cg:_Data GridFunc LaneID LenFunc MaxFunc MinFunc
  Range RangeFunc SharedMemory SyncThreads SyncWarp WarpShuffleOp _shfl_dtypes atomic_add>cupyx/jit:
  atomic_and>cupyx/jit: atomic_cas>cupyx/jit: atomic_dec>cupyx/jit: atomic_exch>cupyx/jit:
  atomic_inc>cupyx/jit: atomic_max>cupyx/jit: atomic_min>cupyx/jit: atomic_or>cupyx/jit:
  atomic_sub>cupyx/jit: atomic_xor>cupyx/jit: builtin_functions_dict grid>cupyx/jit:
  gridsize>cupyx/jit: laneid>cupyx/jit: range_>cupyx/jit:range shared_memory>cupyx/jit:
  shfl_down_sync>cupyx/jit: shfl_sync>cupyx/jit: shfl_up_sync>cupyx/jit: shfl_xor_sync>cupyx/jit:
  syncthreads>cupyx/jit: syncwarp>cupyx/jit:
cupyx/jit/_compile CodeBlock Constant>cupyx/jit/cg:_Constant Data>cupyx/jit/cg:_Data Environment
  Generated Result _JitCompileError! _T _astype_scalar _call_ufunc _emit_assign_stmt _eval_operand
  _indent _indexing _infer_type _is_debug_mode=False _parse_function_object
  _raise_if_invalid_cast>cupy/_core/fusion: _transpile_assign_stmt _transpile_expr
  _transpile_expr_internal _transpile_func_obj _transpile_function _transpile_function_internal
  _transpile_stmt _transpile_stmts _typeclasses is_constants transpile transpile_function_wrapper
cupyx/jit/_cuda_typerules _cuda_can_cast _numpy_ops _numpy_scalar_invert _numpy_scalar_logical_not
  _py_ops _scalar_gt _scalar_gte _scalar_lt _scalar_lte _typechars get_ctype_from_scalar get_pyfunc
  get_ufunc guess_routine to_ctype
cupyx/jit/_cuda_types ArrayBase CArray CArrayIterator Dim3 PointerBase Ptr PtrDiff Scalar SharedMem
  TYPE_CHECKING=False Tuple TypeBase Unknown Void _suffix_literals_dict bool_ dim3
  get_cuda_code_from_constant get_typename int32 uint32 uint64 void
cupyx/jit/_interface Scalar>cupyx/jit/_cuda_types: _CudaFunction _JitRawKernel
  _NVRTCProgram>cupy/cuda/compiler: _get_arch>cupy/cuda/compiler:
  _get_nvrtc_version>cupy/cuda/compiler: _jitify_prep>cupy/cuda/compiler: blockDim blockIdx gridDim
  rawkernel>cupyx/jit: threadIdx warpsize
cupyx/jit/_internal_types BuiltinFunc>cupyx/jit/cg:_BuiltinFunc Constant>cupyx/jit/cg:_Constant
  Data>cupyx/jit/cg:_Data Expr Range>cupyx/jit/_builtin_funcs: TYPE_CHECKING=False
  wraps_class_method>cupyx/jit/cg:_wraps_class_method
cupyx/jit/cg _BuiltinFunc _Constant _Data _GridGroup _MemcpySync _Sync _ThisCgGroup
  _ThreadBlockGroup _ThreadGroup _Wait _WaitPrior _check_include _compile>cupyx/jit/_compile
  _cuda_types>cupyx/jit/_cuda_types _header_to_code _runtime>cupy/cuda/runtime _wraps_class_method
  memcpy_async sync this_grid this_thread_block wait wait_prior
cupyx/jit/cub BlockReduce Max Min Sum WarpReduce _BlockReduceType _ClassTemplate _CubFunctor
  _CubReduceBaseType _TempStorageType _WarpReduceType _cuda_typerules>cupyx/jit/_cuda_typerules
  _cuda_types>cupyx/jit/_cuda_types _get_cub_namespace _get_cub_op_namespace _include_cub
  _internal_types>cupyx/jit/_internal_types _runtime>cupy_backends/cuda/api/runtime
cupyx/jit/thrust _ConstantIterator _CountingIterator _Data>cupyx/jit/cg: _ExecPolicyType
  _assert_exec_policy_type _assert_pointer_of _assert_pointer_type _assert_same_pointer_type
  _assert_same_type _cuda_types>cupyx/jit/_cuda_types _internal_types>cupyx/jit/_internal_types
  _runtime>cupy/cuda/runtime _wrap_thrust_func adjacent_difference binary_search copy count device
  equal equal_range exclusive_scan exclusive_scan_by_key fill find gather host inclusive_scan
  inclusive_scan_by_key inner_product is_sorted is_sorted_until lower_bound make_constant_iterator
  make_counting_iterator mismatch reduce reduce_by_key remove remove_copy replace replace_copy
  reverse reverse_copy scatter seq sequence set_difference set_difference_by_key set_intersection
  set_intersection_by_key set_symmetric_difference set_symmetric_difference_by_key set_union
  set_union_by_key sort sort_by_key stable_sort stable_sort_by_key swap_ranges unique unique_by_key
  upper_bound
cupyx/lapack _batched_posv _batched_potrs _cublas>cupy_backends/cuda/libs/cublas _cupy>cupy
  _device>cupy/cuda/device gels gesv posv potrs
cupyx/linalg cho_solve invh
cupyx/linalg/_solve cho_solve>cupyx/linalg: invh>cupyx/linalg:
cupyx/linalg/sparse lschol
cupyx/linalg/sparse/_solve lschol>cupyx/linalg/sparse:
cupyx/optimizing optimize
cupyx/optimizing/_optimize _optimize _optuna_available=False optimize>cupyx/optimizing:
cupyx/profiler _runtime>cupy/cuda/runtime benchmark load_ipython_extension profile time_range
cupyx/profiler/_time _PerfCaseResult>cupyx/time: _repeat>cupyx/time: benchmark>cupyx/profiler:
cupyx/profiler/_time_range time_range>cupyx/profiler:
cupyx/profiler/_timeit_magic GPUTimeitMagics _get_benchmark_defaults benchmark>cupyx/profiler:
cupyx/scipy _cupyx_scipy>cupyx/scipy _ndarray>cupy:ndarray _scipy_available=True _submodules
  get_array_module
cupyx/scipy/_lib
cupyx/scipy/_lib/_util _asarray_validated>cupyx/scipy/interpolate/_polyint:
  float_factorial>cupyx/scipy/interpolate/_polyint:
cupyx/scipy/fft dct dctn dst dstn fft fft2 fftfreq>cupy/fft: fftn fftshift>cupy/fft: fht
  get_fft_plan hfft hfft2 hfftn idct idctn idst idstn ifft ifft2 ifftn ifftshift>cupy/fft: ifht
  ihfft ihfft2 ihfftn irfft irfft2 irfftn next_fast_len rfft rfft2 rfftfreq>cupy/fft: rfftn
cupyx/scipy/fft/_fft _assequence _default_fft_func>cupy/fft/_fft: _fft>cupy/fft/_fft: _implemented
  _implements _swap_direction>cupy/fft/_fft: fft>cupyx/scipy/fft: fft2>cupyx/scipy/fft:
  fftn>cupyx/scipy/fft: hfft>cupyx/scipy/fft: hfft2>cupyx/scipy/fft: hfftn>cupyx/scipy/fft:
  ifft>cupyx/scipy/fft: ifft2>cupyx/scipy/fft: ifftn>cupyx/scipy/fft: ihfft>cupyx/scipy/fft:
  ihfft2>cupyx/scipy/fft: ihfftn>cupyx/scipy/fft: irfft>cupyx/scipy/fft: irfft2>cupyx/scipy/fft:
  irfftn>cupyx/scipy/fft: rfft>cupyx/scipy/fft: rfft2>cupyx/scipy/fft: rfftn>cupyx/scipy/fft:
cupyx/scipy/fft/_fftlog LN_2 _fhtq fht>cupyx/scipy/fft: fhtcoeff ifht>cupyx/scipy/fft:
  loggamma>cupyx/scipy/special: poch>cupyx/scipy/special:
cupyx/scipy/fft/_helper _next_fast_len_cache _next_fast_len_impl next_fast_len>cupyx/scipy/fft:
cupyx/scipy/fft/_realtransforms _cook_shape>cupy/fft/_fft: _dct_or_dst_type2 _dct_or_dst_type3
  _exp_factor_dct2 _exp_factor_dct3 _get_dct_norm_factor _init_nd_shape_and_axes _iterable_of_int
  _mult_factor_dct2 _mult_factor_dct3 _promote_dtype _reshuffle_dct2 _reshuffle_dct3
  dct>cupyx/scipy/fft: dctn>cupyx/scipy/fft: dst>cupyx/scipy/fft: dstn>cupyx/scipy/fft:
  idct>cupyx/scipy/fft: idctn>cupyx/scipy/fft: idst>cupyx/scipy/fft: idstn>cupyx/scipy/fft:
cupyx/scipy/fftpack fft fft2 fftn get_fft_plan>cupyx/scipy/fft: ifft ifft2 ifftn irfft rfft
cupyx/scipy/fftpack/_fft _convert_fft_type>cupy/fft/_fft: _default_fft_func>cupy/fft/_fft:
  _fft>cupy/fft/_fft: _get_cufft_plan_nd>cupy/fft/_fft: _get_fftn_out_size>cupy/fft/_fft:
  _output_dtype>cupy/fft/_fft: config fft>cupyx/scipy/fftpack: fft2>cupyx/scipy/fftpack:
  fftn>cupyx/scipy/fftpack: get_fft_plan>cupyx/scipy/fft: get_plan_cache>cupy/fft/_cache:
  ifft>cupyx/scipy/fftpack: ifft2>cupyx/scipy/fftpack: ifftn>cupyx/scipy/fftpack:
  irfft>cupyx/scipy/fftpack: rfft>cupyx/scipy/fftpack:
cupyx/scipy/interpolate Akima1DInterpolator BPoly BSpline BarycentricInterpolator
  CloughTocher2DInterpolator CubicHermiteSpline CubicSpline InterpolatedUnivariateSpline
  KroghInterpolator LSQUnivariateSpline LinearNDInterpolator NdBSpline NdPPoly NearestNDInterpolator
  PPoly PchipInterpolator RBFInterpolator RegularGridInterpolator UnivariateSpline
  barycentric_interpolate interp1d interpn krogh_interpolate make_interp_spline make_lsq_spline
  pchip>cupyx/scipy/interpolate:PchipInterpolator pchip_interpolate splantider splder
cupyx/scipy/interpolate/_bspline BSPLINE_TYPE_DECLS BSpline>cupyx/scipy/interpolate:
  DESIGN_MAT_KERNEL DESIGN_MAT_MODULE D_BOOR_KERNEL D_BOOR_MODULE INTERVAL_KERNEL INTERVAL_MODULE
  INT_TYPES TYPES _as_float_array _evaluate_spline _get_dtype _get_module_func _make_design_matrix
  csr_matrix>cupyx/scipy/sparse: format_type_decls get_typename>cupyx/jit/_cuda_types:
  splantider>cupyx/scipy/interpolate: splder>cupyx/scipy/interpolate:
cupyx/scipy/interpolate/_bspline2 BSpline>cupyx/scipy/interpolate: D_BOOR_MODULE INTERVAL_MODULE
  QR_KERNEL QR_MODULE TYPES _as_float_array>cupyx/scipy/interpolate/_bspline: _augknt
  _convert_string_aliases _get_dtype>cupyx/scipy/interpolate/_bspline:
  _get_module_func>cupyx/scipy/interpolate/_bspline: _lsq_solve_qr _make_interp_spline_full_matrix
  _make_periodic_spline _not_a_knot _periodic_knots _process_deriv_spec fpback
  make_interp_spline>cupyx/scipy/interpolate: make_lsq_spline>cupyx/scipy/interpolate:
  spsolve>cupyx/scipy/sparse/linalg:
cupyx/scipy/interpolate/_cubic Akima1DInterpolator>cupyx/scipy/interpolate:
  CubicHermiteSpline>cupyx/scipy/interpolate: CubicSpline>cupyx/scipy/interpolate:
  PPoly>cupyx/scipy/interpolate: PchipInterpolator>cupyx/scipy/interpolate: _from_spline _isscalar
  _legacy_sign>cupy/_math/misc: _validate_bc make_interp_spline>cupyx/scipy/interpolate:
  pchip_interpolate>cupyx/scipy/interpolate: prepare_input solve>cupy/linalg:
cupyx/scipy/interpolate/_fitpack_repro BSpline>cupyx/scipy/interpolate: Bunch F
  InterpolatedUnivariateSpline>cupyx/scipy/interpolate: LSQUnivariateSpline>cupyx/scipy/interpolate:
  MAXIT=20 QR_MODULE TOL UnivariateSpline>cupyx/scipy/interpolate: _compute_residuals _extrap_modes
  _generate_knots_impl _get_module_func>cupyx/scipy/interpolate/_bspline: _get_residuals _iermesg
  _lsq_solve_qr>cupyx/scipy/interpolate/_bspline2: _make_splrep_impl
  _not_a_knot>cupyx/scipy/interpolate/_bspline2: _split _validate_inputs add_knot disc
  fpback>cupyx/scipy/interpolate/_bspline2: fpcheck fprati generate_knots
  make_interp_spline>cupyx/scipy/interpolate: make_splprep make_splrep prodd root_rati
cupyx/scipy/interpolate/_interpnd CT_DEF CT_MODULE
  CloughTocher2DInterpolator>cupyx/scipy/interpolate: Delaunay>cupyx/scipy/spatial:
  INTERPND_TYPE_DECLS LINEAR_INTERP_ND_DEF LINEAR_INTERP_ND_MODULE
  LinearNDInterpolator>cupyx/scipy/interpolate: NDInterpolatorBase TYPES _check_init_shape
  _get_module_func _ndim_coords_from_arrays estimate_gradients_2d_global
  format_type_decls>cupyx/scipy/interpolate/_bspline: get_typename>cupyx/jit/_cuda_types:
cupyx/scipy/interpolate/_interpolate BPOLY_KERNEL BPOLY_MODULE BPoly>cupyx/scipy/interpolate:
  BSpline>cupyx/scipy/interpolate: INTERVAL_KERNEL INTERVAL_MODULE INT_TYPES MAX_DIMS=64
  NdPPoly>cupyx/scipy/interpolate: PPOLY_KERNEL PPOLY_MODULE PPoly>cupyx/scipy/interpolate: TYPES
  _PPolyBase _bpoly_evaluate _fix_continuity _get_dtype>cupyx/scipy/interpolate/_bspline:
  _get_module_func _integrate _ndim_coords_from_arrays _ndppoly_evaluate _ppoly_evaluate
  get_typename>cupyx/jit/_cuda_types:
cupyx/scipy/interpolate/_ndbspline NDBSPL_DEF NDBSPL_MOD NdBSpline>cupyx/scipy/interpolate: TYPES
  _get_dtype>cupyx/scipy/interpolate/_bspline: _get_module_func>cupyx/scipy/interpolate/_bspline:
  _not_a_knot>cupyx/scipy/interpolate/_bspline2: colloc_nd csr_matrix>cupyx/scipy/sparse:
  evaluate_ndbspline make_ndbspl spsolve>cupyx/scipy/sparse/linalg:
cupyx/scipy/interpolate/_ndgriddata KDTree>cupyx/scipy/spatial:
  NDInterpolatorBase>cupyx/scipy/interpolate/_interpnd:
  NearestNDInterpolator>cupyx/scipy/interpolate:
  _ndim_coords_from_arrays>cupyx/scipy/interpolate/_interpnd:
cupyx/scipy/interpolate/_polyint BarycentricInterpolator>cupyx/scipy/interpolate:
  KroghInterpolator>cupyx/scipy/interpolate: _Interpolator1D _Interpolator1DWithDerivatives
  _asarray_validated _check_broadcast_up_to _do_extrapolate _isscalar
  barycentric_interpolate>cupyx/scipy/interpolate: float_factorial interp1d>cupyx/scipy/interpolate:
  krogh_interpolate>cupyx/scipy/interpolate:
cupyx/scipy/interpolate/_rbfinterp KDTree>cupyx/scipy/spatial: NAME_TO_FUNC
  RBFInterpolator>cupyx/scipy/interpolate: _AVAILABLE _NAME_TO_MIN_DEGREE _SCALE_INVARIANT
  _build_and_solve_system _build_evaluation_coefficients _build_system _monomial_powers cubic
  gaussian inverse_multiquadric inverse_quadratic kernel_definitions kernel_matrix linear
  multiquadric polynomial_matrix quintic thin_plate_spline
cupyx/scipy/interpolate/_rgi PchipInterpolator>cupyx/scipy/interpolate:
  RegularGridInterpolator>cupyx/scipy/interpolate: _check_dimensionality _check_points
  _ndim_coords_from_arrays>cupyx/scipy/interpolate/_interpolate: interpn>cupyx/scipy/interpolate:
  make_interp_spline>cupyx/scipy/interpolate: make_ndbspl>cupyx/scipy/interpolate/_ndbspline:
cupyx/scipy/linalg bandwidth block_diag circulant companion convolution_matrix dft expm fiedler
  fiedler_companion hadamard hankel helmert hilbert khatri_rao kron leslie lu lu_factor lu_solve
  solve_triangular toeplitz
cupyx/scipy/linalg/_array_utils _kernel_cupy_band_pos_c bandwidth>cupyx/scipy/linalg:
cupyx/scipy/linalg/_decomp_lu _cupy_laswp _cupy_split_lu _device_get_index _kernel_cupy_laswp
  _kernel_cupy_split_lu _lu_factor lu>cupyx/scipy/linalg: lu_factor>cupyx/scipy/linalg:
  lu_solve>cupyx/scipy/linalg:
cupyx/scipy/linalg/_matfuncs _BBC_DEGS _BBC_SHARP_MIN_N _BBC_T12_C32 _BBC_T12_C33 _BBC_T18_C62
  _BBC_T18_C63 _BBC_T8_SQRT177 _BBC_T8_X1 _BBC_T8_X2 _BBC_T8_X3 _BBC_T8_X4 _BBC_T8_X5 _BBC_T8_X6
  _BBC_T8_X7 _BBC_T8_Y2 _BBC_THETA_DOUBLE _BBC_THETA_SINGLE _bbc_high_m1 _bbc_low_m1 _bbc_mid
  _bbc_t12_finalize _bbc_t12_qs _bbc_t18_finalize _bbc_t18_qs _bbc_t2 _bbc_t4_assemble _bbc_t4_inner
  _bbc_t8_finalize _bbc_t8_left1 _bbc_t8_left2 _bbc_t8_right _expm_square_m1
  expm>cupyx/scipy/linalg: khatri_rao>cupyx/scipy/linalg:
cupyx/scipy/linalg/_solve_triangular solve_triangular>cupyx/scipy/linalg:
cupyx/scipy/linalg/_special_matrices _create_toeplitz_matrix _hadamard_kernel
  block_diag>cupyx/scipy/linalg: circulant>cupyx/scipy/linalg: companion>cupyx/scipy/linalg:
  convolution_matrix>cupyx/scipy/linalg: dft>cupyx/scipy/linalg: fiedler>cupyx/scipy/linalg:
  fiedler_companion>cupyx/scipy/linalg: hadamard>cupyx/scipy/linalg: hankel>cupyx/scipy/linalg:
  helmert>cupyx/scipy/linalg: hilbert>cupyx/scipy/linalg: kron>cupyx/scipy/linalg:
  leslie>cupyx/scipy/linalg: toeplitz>cupyx/scipy/linalg:
cupyx/scipy/linalg/_uarray _cp_linalg_functions _implemented _notfound cp_func>cupy/linalg:pinv
  func_name implements
cupyx/scipy/ndimage affine_transform binary_closing binary_dilation binary_erosion binary_fill_holes
  binary_hit_or_miss binary_opening binary_propagation black_tophat center_of_mass convolve
  convolve1d correlate correlate1d distance_transform_edt extrema find_objects fourier_ellipsoid
  fourier_gaussian fourier_shift fourier_uniform gaussian_filter gaussian_filter1d
  gaussian_gradient_magnitude gaussian_laplace generate_binary_structure generic_filter
  generic_filter1d generic_gradient_magnitude generic_laplace grey_closing grey_dilation
  grey_erosion grey_opening histogram iterate_structure label labeled_comprehension laplace
  map_coordinates maximum maximum_filter maximum_filter1d maximum_position mean median median_filter
  minimum minimum_filter minimum_filter1d minimum_position morphological_gradient
  morphological_laplace percentile_filter prewitt rank_filter rotate shift sobel spline_filter
  spline_filter1d standard_deviation sum sum_labels uniform_filter uniform_filter1d value_indices
  variance white_tophat zoom
cupyx/scipy/ndimage/_bbox_slices create_bbox_slice_tuple
cupyx/scipy/ndimage/_distance_transform _pba_2d _pba_3d distance_transform_edt>cupyx/scipy/ndimage:
cupyx/scipy/ndimage/_filters _correlate_or_convolve _gaussian_kernel1d _get_correlate_kernel
  _get_min_or_max_kernel _get_rank_kernel _get_shell_gap _min_or_max_1d _min_or_max_filter
  _prewitt_or_sobel _rank_filter _run_1d_correlates convolve>cupyx/scipy/ndimage:
  convolve1d>cupyx/scipy/ndimage: correlate>cupyx/scipy/ndimage: correlate1d>cupyx/scipy/ndimage:
  gaussian_filter>cupyx/scipy/ndimage: gaussian_filter1d>cupyx/scipy/ndimage:
  gaussian_gradient_magnitude>cupyx/scipy/ndimage: gaussian_laplace>cupyx/scipy/ndimage:
  generic_filter>cupyx/scipy/ndimage: generic_filter1d>cupyx/scipy/ndimage:
  generic_gradient_magnitude>cupyx/scipy/ndimage: generic_laplace>cupyx/scipy/ndimage:
  laplace>cupyx/scipy/ndimage: maximum_filter>cupyx/scipy/ndimage:
  maximum_filter1d>cupyx/scipy/ndimage: median_filter>cupyx/scipy/ndimage:
  minimum_filter>cupyx/scipy/ndimage: minimum_filter1d>cupyx/scipy/ndimage:
  percentile_filter>cupyx/scipy/ndimage: prewitt>cupyx/scipy/ndimage:
  rank_filter>cupyx/scipy/ndimage: sobel>cupyx/scipy/ndimage: uniform_filter>cupyx/scipy/ndimage:
  uniform_filter1d>cupyx/scipy/ndimage:
cupyx/scipy/ndimage/_filters_core _CAST_FUNCTION _call_kernel _check_nd_args
  _check_size_footprint_structure _convert_1d_args _generate_nd_kernel _origins_to_offsets
  _run_1d_filters includes
cupyx/scipy/ndimage/_filters_generic _get_generic_filter1d _get_generic_filter_raw
  _get_generic_filter_red _get_sub_kernel _get_type_info _reduction_kernel_code
cupyx/scipy/ndimage/_fourier _get_output_fourier _reshape_nd fourier_ellipsoid>cupyx/scipy/ndimage:
  fourier_gaussian>cupyx/scipy/ndimage: fourier_shift>cupyx/scipy/ndimage:
  fourier_uniform>cupyx/scipy/ndimage:
cupyx/scipy/ndimage/_interp_kernels _generate_interp_custom _get_affine_kernel _get_coord_affine
  _get_coord_map _get_coord_shift _get_coord_zoom _get_coord_zoom_and_shift
  _get_coord_zoom_and_shift_grid _get_coord_zoom_grid _get_map_kernel _get_shift_kernel
  _get_zoom_kernel _get_zoom_shift_kernel _unravel_loop_index math_constants_preamble
  spline_weights_inline
cupyx/scipy/ndimage/_interpolation _check_coordinates _check_parameter _filter_input
  _get_spline_output _prepad_for_spline_filter _prod>cupy/_core/internal:prod _sincosdg
  affine_transform>cupyx/scipy/ndimage: format_type_decls>cupyx/scipy/interpolate/_bspline:
  map_coordinates>cupyx/scipy/ndimage: rotate>cupyx/scipy/ndimage: shift>cupyx/scipy/ndimage:
  spline_filter>cupyx/scipy/ndimage: spline_filter1d>cupyx/scipy/ndimage: zoom>cupyx/scipy/ndimage:
cupyx/scipy/ndimage/_measurements _generate_binary_structure _get_positions _get_values
  _kernel_connect _kernel_count _kernel_finalize _kernel_init _kernel_labels _label _mean_driver
  _ndimage_mean_kernel _ndimage_mean_kernel_2 _ndimage_sum_kernel _ndimage_sum_kernel_2
  _ndimage_variance_kernel _safely_castable_to_int _select _select_via_looping _unravel_loop_index
  _unravel_loop_index_declarations center_of_mass>cupyx/scipy/ndimage:
  create_bbox_slice_tuple>cupyx/scipy/ndimage/_bbox_slices: extrema>cupyx/scipy/ndimage:
  find_objects>cupyx/scipy/ndimage: get_bbox_coords_kernel histogram>cupyx/scipy/ndimage:
  label>cupyx/scipy/ndimage: labeled_comprehension>cupyx/scipy/ndimage: maximum>cupyx/scipy/ndimage:
  maximum_position>cupyx/scipy/ndimage: mean>cupyx/scipy/ndimage: median>cupyx/scipy/ndimage:
  minimum>cupyx/scipy/ndimage: minimum_position>cupyx/scipy/ndimage:
  standard_deviation>cupyx/scipy/ndimage: sum>cupyx/scipy/ndimage: sum_labels>cupyx/scipy/ndimage:
  value_indices>cupyx/scipy/ndimage: variance>cupyx/scipy/ndimage:
cupyx/scipy/ndimage/_morphology _binary_erosion _binary_fill_holes_non_iterative _center_is_true
  _get_binary_erosion_kernel _prep_structure binary_closing>cupyx/scipy/ndimage:
  binary_dilation>cupyx/scipy/ndimage: binary_erosion>cupyx/scipy/ndimage:
  binary_fill_holes>cupyx/scipy/ndimage: binary_hit_or_miss>cupyx/scipy/ndimage:
  binary_opening>cupyx/scipy/ndimage: binary_propagation>cupyx/scipy/ndimage:
  black_tophat>cupyx/scipy/ndimage: generate_binary_structure>cupyx/scipy/ndimage:
  grey_closing>cupyx/scipy/ndimage: grey_dilation>cupyx/scipy/ndimage:
  grey_erosion>cupyx/scipy/ndimage: grey_opening>cupyx/scipy/ndimage:
  iterate_structure>cupyx/scipy/ndimage: morphological_gradient>cupyx/scipy/ndimage:
  morphological_laplace>cupyx/scipy/ndimage: white_tophat>cupyx/scipy/ndimage:
cupyx/scipy/ndimage/_pba_2d _check_distances _check_indices _determine_padding
  _distance_tranform_arg_check _generate_indices_ops _generate_shape _get_aniso_distance_kernel
  _get_aniso_distance_kernel_code _get_block_size _get_distance_kernel _get_distance_kernel_code
  _get_inttype _get_pack_kernel _init_marker _pack_int2
  _pba_2d>cupyx/scipy/ndimage/_distance_transform: _unpack_int2 get_pba2d_src pba2d_defines_template
cupyx/scipy/ndimage/_pba_3d _check_distances>cupyx/scipy/ndimage/_pba_2d:
  _check_indices>cupyx/scipy/ndimage/_pba_2d: _determine_padding
  _distance_tranform_arg_check>cupyx/scipy/ndimage/_pba_2d: _generate_aniso_distance_computation
  _generate_distance_computation _generate_indices_ops>cupyx/scipy/ndimage/_pba_2d:
  _generate_shape>cupyx/scipy/ndimage/_pba_2d: _get_aniso_distance_kernel
  _get_aniso_distance_kernel_code _get_block_size>cupyx/scipy/ndimage/_pba_2d: _get_decode3d_code
  _get_decode3d_kernel _get_decode_as_distance_kernel _get_distance_kernel _get_distance_kernel_code
  _get_encode3d_kernel _get_inttype>cupyx/scipy/ndimage/_pba_2d:
  _pba_3d>cupyx/scipy/ndimage/_distance_transform: decode3d encode3d get_pba3d_src
  pba3d_defines_encode_32bit pba3d_defines_encode_64bit pba3d_defines_template
cupyx/scipy/ndimage/_spline_kernel_weights spline_weights_inline
cupyx/scipy/ndimage/_spline_prefilter_core _FILTER_GENERAL _anticausal_init_code
  _batch_spline1d_strided_template _causal_init_code _get_spline1d_code _get_spline_mode get_gain
  get_poles get_raw_spline1d_kernel
cupyx/scipy/ndimage/_util _check_axes _check_cval _check_mode _check_origin _expand_footprint
  _expand_mode _expand_origin _fix_sequence_arg _generate_boundary_condition_ops
  _generate_indices_ops _get_inttype>cupyx/scipy/ndimage/_pba_2d: _get_output _get_weights_dtype
  _init_weights_dtype _is_integer_output
cupyx/scipy/signal BadCoefficients! CZT StateSpace TransferFunction ZerosPolesGain ZoomFFT
  abcd_normalize argrelextrema argrelmax argrelmin band_stop_obj bilinear bilinear_zpk bode buttap
  butter buttord cheb1ap cheb1ord cheb2ap cheb2ord cheby1 cheby2 check_COLA check_NOLA chirp
  choose_conv_method coherence cont2discrete convolve convolve2d correlate correlate2d
  correlation_lags csd cspline1d cspline1d_eval cspline2d cwt czt czt_points dbode decimate
  deconvolve detrend dfreqresp dimpulse dlsim dlti dstep ellip ellipap ellipord fftconvolve filtfilt
  find_peaks findfreqs firls firwin firwin2 freqresp freqs freqs_zpk freqz freqz_sos freqz_zpk
  gammatone gauss_spline gausspulse get_window group_delay hilbert hilbert2 iircomb iirdesign
  iirfilter iirnotch iirpeak impulse invres invresz istft kaiser_atten kaiser_beta kaiserord lfilter
  lfilter_zi lfiltic lombscargle lp2bp lp2bp_zpk lp2bs lp2bs_zpk lp2hp lp2hp_zpk lp2lp lp2lp_zpk
  lsim lti max_len_seq medfilt medfilt2d minimum_phase morlet morlet2 normalize oaconvolve
  order_filter peak_prominences peak_widths periodogram place_poles qmf qspline1d qspline1d_eval
  qspline2d resample resample_poly residue residuez ricker savgol_coeffs savgol_filter sawtooth
  sepfir2d sos2tf sos2zpk sosfilt sosfilt_zi sosfiltfilt sosfreqz spectrogram spline_filter square
  ss2tf ss2zpk step stft sweep_poly symiirorder1 symiirorder2 tf2sos tf2ss tf2zpk unique_roots
  unit_impulse upfirdn vectorstrength welch wiener zoom_fft zpk2sos zpk2ss zpk2tf
cupyx/scipy/signal/_arraytools _as_strided>cupy/lib/stride_tricks:as_strided _pad_width axis_assign
  axis_reverse axis_slice const_ext even_ext odd_ext zero_ext
cupyx/scipy/signal/_bsplines BSpline>cupyx/scipy/interpolate: _coeff_smooth _cubic _cubic_coeff
  _cubic_smooth_coeff _gauss_spline_kernel _hc _hs _quadratic _quadratic_coeff _symiirorder1_nd
  _symiirorder2_nd apply_iir_sos compute_root_from_lambda cspline1d>cupyx/scipy/signal:
  cspline1d_eval>cupyx/scipy/signal: cspline2d>cupyx/scipy/signal: gauss_spline>cupyx/scipy/signal:
  qspline1d>cupyx/scipy/signal: qspline1d_eval>cupyx/scipy/signal: qspline2d>cupyx/scipy/signal:
  sepfir2d>cupyx/scipy/signal: spline_filter>cupyx/scipy/signal:
cupyx/scipy/signal/_czt CZT>cupyx/scipy/signal: ZoomFFT>cupyx/scipy/signal: _validate_sizes
  czt>cupyx/scipy/signal: czt_points>cupyx/scipy/signal: fft>cupyx/scipy/fft: ifft>cupyx/scipy/fft:
  next_fast_len>cupyx/scipy/fft: pi zoom_fft>cupyx/scipy/signal:
cupyx/scipy/signal/_filter_design EPSILON _gammatone_iir_kernel _hz_to_erb _is_int_type
  _try_convert_to_int _validate_sos findfreqs>cupyx/scipy/signal:
  float_factorial>cupyx/scipy/interpolate/_polyint: freqs>cupyx/scipy/signal:
  freqs_zpk>cupyx/scipy/signal: freqz>cupyx/scipy/signal: freqz_sos>cupyx/scipy/signal:
  freqz_zpk>cupyx/scipy/signal: gammatone>cupyx/scipy/signal: group_delay>cupyx/scipy/signal:
  npp_polyval>cupy/polynomial/polynomial:polyval
  npp_polyvalfromroots>cupy/polynomial/polynomial:polyvalfromroots pi roots
  sosfreqz>cupyx/scipy/signal:
cupyx/scipy/signal/_fir_filter_design _dhtm _firwin_kernel fft>cupy/fft: firls>cupyx/scipy/signal:
  firwin>cupyx/scipy/signal: firwin2>cupyx/scipy/signal: get_window>cupyx/scipy/signal:
  hankel>cupyx/scipy/linalg: ifft>cupy/fft: kaiser_atten>cupyx/scipy/signal:
  kaiser_beta>cupyx/scipy/signal: kaiserord>cupyx/scipy/signal: lstsq>cupy/linalg:
  minimum_phase>cupyx/scipy/signal: solve>cupy/linalg: toeplitz>cupyx/scipy/linalg:
cupyx/scipy/signal/_iir_filter_conversions BadCoefficients>cupyx/scipy/signal: _POW10_LOG10
  _align_nums _arc_jac_sc1 _arc_jac_sn _cplxreal _ellipdeg _find_nat_freq _nearest_real_complex_idx
  _polycoeffs_from_zeros _postprocess_wn _pow10m1 _pre_warp _relative_degree _single_zpksos
  _trim_zeros _validate_gpass_gstop _validate_wp_ws abcd_normalize>cupyx/scipy/signal:
  band_stop_obj>cupyx/scipy/signal: bilinear>cupyx/scipy/signal: bilinear_zpk>cupyx/scipy/signal:
  buttap>cupyx/scipy/signal: buttord>cupyx/scipy/signal: cheb1ap>cupyx/scipy/signal:
  cheb1ord>cupyx/scipy/signal: cheb2ap>cupyx/scipy/signal: cheb2ord>cupyx/scipy/signal:
  comb>cupyx/scipy/special:binom ellipap>cupyx/scipy/signal: ellipord>cupyx/scipy/signal:
  lp2bp>cupyx/scipy/signal: lp2bp_zpk>cupyx/scipy/signal: lp2bs>cupyx/scipy/signal:
  lp2bs_zpk>cupyx/scipy/signal: lp2hp>cupyx/scipy/signal: lp2hp_zpk>cupyx/scipy/signal:
  lp2lp>cupyx/scipy/signal: lp2lp_zpk>cupyx/scipy/signal: normalize>cupyx/scipy/signal: pi poly
  roots>cupyx/scipy/signal/_filter_design: sos2tf>cupyx/scipy/signal: sos2zpk>cupyx/scipy/signal:
  ss2tf>cupyx/scipy/signal: ss2zpk>cupyx/scipy/signal: tf2sos>cupyx/scipy/signal:
  tf2ss>cupyx/scipy/signal: tf2zpk>cupyx/scipy/signal: zpk2sos>cupyx/scipy/signal:
  zpk2ss>cupyx/scipy/signal: zpk2tf>cupyx/scipy/signal:
cupyx/scipy/signal/_iir_filter_design _design_notch_peak_filter
  _validate_gpass_gstop>cupyx/scipy/signal/_iir_filter_conversions: band_dict bessel_norms besselap
  bilinear_zpk>cupyx/scipy/signal: buttap>cupyx/scipy/signal: butter>cupyx/scipy/signal:
  buttord>cupyx/scipy/signal: cheb1ap>cupyx/scipy/signal: cheb1ord>cupyx/scipy/signal:
  cheb2ap>cupyx/scipy/signal: cheb2ord>cupyx/scipy/signal: cheby1>cupyx/scipy/signal:
  cheby2>cupyx/scipy/signal: ellip>cupyx/scipy/signal: ellipap>cupyx/scipy/signal:
  ellipord>cupyx/scipy/signal: filter_dict iircomb>cupyx/scipy/signal: iirdesign>cupyx/scipy/signal:
  iirfilter>cupyx/scipy/signal: iirnotch>cupyx/scipy/signal: iirpeak>cupyx/scipy/signal:
  lp2bp_zpk>cupyx/scipy/signal: lp2bs_zpk>cupyx/scipy/signal: lp2hp_zpk>cupyx/scipy/signal:
  lp2lp_zpk>cupyx/scipy/signal: pi zpk2sos>cupyx/scipy/signal: zpk2tf>cupyx/scipy/signal:
cupyx/scipy/signal/_iir_utils COMPLEX_TYPES FLOAT_TYPES IIR_KERNEL IIR_MODULE IIR_SOS_KERNEL
  IIR_SOS_MODULE INT_TYPES TYPES TYPE_DECLS TYPE_NAMES TYPE_PAIRS TYPE_PAIR_NAMES UNSIGNED_TYPES
  _get_module_func _get_typename _normalize_axis_index>cupy/_core/internal: apply_iir
  apply_iir_sos>cupyx/scipy/signal/_bsplines: axis_slice>cupyx/scipy/signal/_arraytools: collapse_2d
  collapse_2d_rest compute_correction_factors compute_correction_factors_sos
  format_type_decls>cupyx/scipy/interpolate/_bspline: get_typename>cupyx/jit/_cuda_types:
cupyx/scipy/signal/_lti_conversion _atleast_2d_or_none _choice_not_none _none_to_empty_2d _restore
  _shape_or_none abcd_normalize>cupyx/scipy/signal:
cupyx/scipy/signal/_ltisys Bunch LinearTimeInvariant StateSpace>cupyx/scipy/signal:
  StateSpaceContinuous StateSpaceDiscrete TransferFunction>cupyx/scipy/signal:
  TransferFunctionContinuous TransferFunctionDiscrete ZerosPolesGain>cupyx/scipy/signal:
  ZerosPolesGainContinuous ZerosPolesGainDiscrete _KNV0 _KNV0_loop _YT_complex _YT_loop _YT_real
  _atleast_2d_or_none>cupyx/scipy/signal/_lti_conversion: _default_response_times
  _order_complex_poles _valid_inputs abcd_normalize>cupyx/scipy/signal:
  block_diag>cupyx/scipy/linalg: bode>cupyx/scipy/signal: cont2discrete>cupyx/scipy/signal:
  dbode>cupyx/scipy/signal: dfreqresp>cupyx/scipy/signal: dimpulse>cupyx/scipy/signal:
  dlsim>cupyx/scipy/signal: dlti>cupyx/scipy/signal: dstep>cupyx/scipy/signal:
  expm>cupyx/scipy/linalg: freqresp>cupyx/scipy/signal: freqs>cupyx/scipy/signal:
  freqs_zpk>cupyx/scipy/signal: freqz>cupyx/scipy/signal: freqz_zpk>cupyx/scipy/signal:
  impulse>cupyx/scipy/signal: lsim>cupyx/scipy/signal: lti>cupyx/scipy/signal:
  make_interp_spline>cupyx/scipy/interpolate: normalize>cupyx/scipy/signal:
  place_poles>cupyx/scipy/signal: ss2tf>cupyx/scipy/signal: ss2zpk>cupyx/scipy/signal:
  step>cupyx/scipy/signal: tf2ss>cupyx/scipy/signal: tf2zpk>cupyx/scipy/signal:
  zpk2ss>cupyx/scipy/signal: zpk2tf>cupyx/scipy/signal:
cupyx/scipy/signal/_max_len_seq MAX_LEN_SEQ_KERNEL _max_len_seq _mls_taps
  max_len_seq>cupyx/scipy/signal:
cupyx/scipy/signal/_optimize OptimizeResult _endprint _minimize_scalar_bounded _status_message
  fminbound
cupyx/scipy/signal/_peak_finding ARGREL_KERNEL ARGREL_MODULE FLOAT_INT_NAMES FLOAT_INT_TYPES
  FLOAT_TYPES INT_TYPES PEAKS_KERNEL PEAKS_MODULE TYPES TYPE_DECLS TYPE_NAMES UNSIGNED_TYPES
  _arg_peaks_as_expected _arg_wlen_as_expected _arg_x_as_expected _boolrelextrema
  _check_prominence_invalid _get_module_func _get_typename _local_maxima_1d _modedict
  _normalize_axis_index>cupy/_core/internal: _peak_finding _peak_prominences _peak_widths
  _select_by_peak_distance _select_by_peak_threshold _select_by_property _unpack_condition_args
  argrelextrema>cupyx/scipy/signal: argrelmax>cupyx/scipy/signal: argrelmin>cupyx/scipy/signal:
  find_peaks>cupyx/scipy/signal: format_type_decls>cupyx/scipy/interpolate/_bspline:
  get_typename>cupyx/jit/_cuda_types: peak_prominences>cupyx/scipy/signal:
  peak_widths>cupyx/scipy/signal:
cupyx/scipy/signal/_polyutils _cmplx_sort _compute_factors _compute_residues _polydiv
  invres>cupyx/scipy/signal: invresz>cupyx/scipy/signal:
  poly>cupyx/scipy/signal/_iir_filter_conversions: residue>cupyx/scipy/signal:
  residuez>cupyx/scipy/signal: roots>cupyx/scipy/signal/_filter_design:
  unique_roots>cupyx/scipy/signal:
cupyx/scipy/signal/_resample _design_resample_poly _output_len cheby1>cupyx/scipy/signal:
  decimate>cupyx/scipy/signal: dlti>cupyx/scipy/signal: fft>cupyx/scipy/fft: fftfreq>cupy/fft:
  filtfilt>cupyx/scipy/signal: firwin>cupyx/scipy/signal: get_window>cupyx/scipy/signal:
  ifft>cupyx/scipy/fft: ifftshift>cupy/fft: irfft>cupyx/scipy/fft: lfilter>cupyx/scipy/signal:
  resample>cupyx/scipy/signal: resample_poly>cupyx/scipy/signal: rfft>cupyx/scipy/fft:
  sosfilt>cupyx/scipy/signal: sosfiltfilt>cupyx/scipy/signal: upfirdn>cupyx/scipy/signal:
  zpk2sos>cupyx/scipy/signal:
cupyx/scipy/signal/_savitzky_golay _fit_edge _fit_edges_polyfit _polyder _polyval
  axis_slice>cupyx/scipy/signal/_arraytools: convolve1d>cupyx/scipy/ndimage: float_factorial
  lstsq>cupy/linalg: savgol_coeffs>cupyx/scipy/signal: savgol_filter>cupyx/scipy/signal:
cupyx/scipy/signal/_signaltools _correlate _correlate2d _filtfilt_gust _get_kernel_size
  _validate_pad _validate_sos _validate_x apply_iir>cupyx/scipy/signal/_iir_utils:
  apply_iir_sos>cupyx/scipy/signal/_bsplines: axis_assign>cupyx/scipy/signal/_arraytools:
  axis_reverse>cupyx/scipy/signal/_arraytools: axis_slice>cupyx/scipy/signal/_arraytools:
  choose_conv_method>cupyx/scipy/signal: compute_correction_factors>cupyx/scipy/signal/_iir_utils:
  compute_correction_factors_sos>cupyx/scipy/signal/_iir_utils:
  const_ext>cupyx/scipy/signal/_arraytools: convolve>cupyx/scipy/signal:
  convolve2d>cupyx/scipy/signal: correlate>cupyx/scipy/signal: correlate2d>cupyx/scipy/signal:
  correlation_lags>cupyx/scipy/signal: deconvolve>cupyx/scipy/signal: detrend>cupyx/scipy/signal:
  even_ext>cupyx/scipy/signal/_arraytools: fftconvolve>cupyx/scipy/signal:
  filtfilt>cupyx/scipy/signal: hilbert>cupyx/scipy/signal: hilbert2>cupyx/scipy/signal:
  lfilter>cupyx/scipy/signal: lfilter_zi>cupyx/scipy/signal: lfiltic>cupyx/scipy/signal:
  lstsq>cupy/linalg: medfilt>cupyx/scipy/signal: medfilt2d>cupyx/scipy/signal:
  oaconvolve>cupyx/scipy/signal: odd_ext>cupyx/scipy/signal/_arraytools:
  order_filter>cupyx/scipy/signal: sosfilt>cupyx/scipy/signal: sosfilt_zi>cupyx/scipy/signal:
  sosfiltfilt>cupyx/scipy/signal: wiener>cupyx/scipy/signal:
cupyx/scipy/signal/_signaltools_core _apply_conv_mode _calc_oa_lens _check_conv_inputs
  _direct_correlate _freq_domain_conv _init_freq_conv_axes _init_nd_and_axes _inputs_swap_needed
  _oa_reshape_inputs _optimal_oa_block_size _reverse
cupyx/scipy/signal/_spectral _lombscargle _median_bias _spectral_helper _triage_segments
  check_COLA>cupyx/scipy/signal: check_NOLA>cupyx/scipy/signal: coherence>cupyx/scipy/signal:
  csd>cupyx/scipy/signal: get_window>cupyx/scipy/signal: istft>cupyx/scipy/signal:
  lombscargle>cupyx/scipy/signal: periodogram>cupyx/scipy/signal: spectrogram>cupyx/scipy/signal:
  stft>cupyx/scipy/signal: vectorstrength>cupyx/scipy/signal: welch>cupyx/scipy/signal:
cupyx/scipy/signal/_spectral_impl LOMBSCARGLE_KERNEL LOMBSCARGLE_MODULE
  _as_strided>cupy/lib/stride_tricks:as_strided _fft_helper _get_module_func_raw _get_raw_typename
  _lombscargle>cupyx/scipy/signal/_spectral: _median_bias>cupyx/scipy/signal/_spectral:
  _spectral_helper>cupyx/scipy/signal/_spectral: _triage_segments>cupyx/scipy/signal/_spectral:
  const_ext>cupyx/scipy/signal/_arraytools: even_ext>cupyx/scipy/signal/_arraytools:
  get_window>cupyx/scipy/signal: odd_ext>cupyx/scipy/signal/_arraytools:
  zero_ext>cupyx/scipy/signal/_arraytools:
cupyx/scipy/signal/_splines SYMIIR2_KERNEL SYMIIR2_MODULE SYMIIR2_TYPE_DECLS SYMIIR2_TYPE_NAMES
  _compute_symiirorder2_bwd_hs _compute_symiirorder2_fwd_hc _find_initial_cond _get_module_func
  _normalize_axis_index>cupy/_core/internal: _symiirorder1_nd>cupyx/scipy/signal/_bsplines:
  _symiirorder2_nd>cupyx/scipy/signal/_bsplines: apply_iir_sos>cupyx/scipy/signal/_bsplines:
  axis_assign>cupyx/scipy/signal/_arraytools: axis_reverse>cupyx/scipy/signal/_arraytools:
  axis_slice>cupyx/scipy/signal/_arraytools: collapse_2d>cupyx/scipy/signal/_iir_utils:
  format_type_decls>cupyx/scipy/interpolate/_bspline: get_typename>cupyx/jit/_cuda_types:
  lfilter>cupyx/scipy/signal: symiirorder1>cupyx/scipy/signal: symiirorder2>cupyx/scipy/signal:
cupyx/scipy/signal/_upfirdn UPFIRDN_KERNEL UPFIRDN_MODULE _UpFIRDn _get_max_gdx _get_max_gdy
  _get_tpb_bpg _output_len>cupyx/scipy/signal/_resample: _pad_h _upfirdn_modes
  upfirdn>cupyx/scipy/signal:
cupyx/scipy/signal/_waveforms COMPLEX_TYPES FLOAT_TYPES INT_TYPES TYPES TYPE_DECLS TYPE_NAMES
  UNIT_KERNEL UNIT_MODULE UNSIGNED_TYPES _chirp_phase_hyp_kernels _chirp_phase_kernels
  _chirp_phase_lin_kernels _chirp_phase_log_kernels _chirp_phase_quad_kernels _gausspulse_kernel_F_F
  _gausspulse_kernel_F_T _gausspulse_kernel_T_F _gausspulse_kernel_T_T _get_module_func
  _get_typename _run_chirp_kernel _sawtooth_kernel _square_kernel _sweep_poly_phase
  chirp>cupyx/scipy/signal: format_type_decls>cupyx/scipy/interpolate/_bspline:
  gausspulse>cupyx/scipy/signal: get_typename>cupyx/jit/_cuda_types: sawtooth>cupyx/scipy/signal:
  square>cupyx/scipy/signal: sweep_poly>cupyx/scipy/signal: unit_impulse>cupyx/scipy/signal:
cupyx/scipy/signal/_wavelets _deprecate_msg _morlet2_kernel _morlet_kernel _qmf_kernel
  _ricker_kernel convolve>cupyx/scipy/signal: cwt>cupyx/scipy/signal: morlet>cupyx/scipy/signal:
  morlet2>cupyx/scipy/signal: qmf>cupyx/scipy/signal: ricker>cupyx/scipy/signal:
cupyx/scipy/signal/windows barthann bartlett blackman blackmanharris bohman boxcar chebwin cosine
  exponential flattop gaussian general_cosine general_gaussian general_hamming
  get_window>cupyx/scipy/signal: hamming hann kaiser kaiser_bessel_derived lanczos nuttall parzen
  taylor triang tukey
cupyx/scipy/signal/windows/_windows _barthann_kernel _bartlett_kernel _bohman_kernel _chebwin_kernel
  _cosine_kernel _exponential_kernel _extend _fftautocorr _gaussian_kernel _general_cosine_kernel
  _general_gaussian_kernel _hamming_kernel _kaiser_kernel _len_guards _needs_param _parzen_kernel
  _taylor_kernel _triang_kernel _truncate _tukey_kernel _win_equiv _win_equiv_raw
  barthann>cupyx/scipy/signal/windows: bartlett>cupyx/scipy/signal/windows:
  blackman>cupyx/scipy/signal/windows: blackmanharris>cupyx/scipy/signal/windows:
  bohman>cupyx/scipy/signal/windows: boxcar>cupyx/scipy/signal/windows:
  chebwin>cupyx/scipy/signal/windows: cosine>cupyx/scipy/signal/windows:
  exponential>cupyx/scipy/signal/windows: flattop>cupyx/scipy/signal/windows:
  gaussian>cupyx/scipy/signal/windows: general_cosine>cupyx/scipy/signal/windows:
  general_gaussian>cupyx/scipy/signal/windows: general_hamming>cupyx/scipy/signal/windows:
  get_window>cupyx/scipy/signal: hamming>cupyx/scipy/signal/windows:
  hann>cupyx/scipy/signal/windows: k kaiser>cupyx/scipy/signal/windows:
  kaiser_bessel_derived>cupyx/scipy/signal/windows: key lanczos>cupyx/scipy/signal/windows:
  nuttall>cupyx/scipy/signal/windows: parzen>cupyx/scipy/signal/windows:
  taylor>cupyx/scipy/signal/windows: triang>cupyx/scipy/signal/windows:
  tukey>cupyx/scipy/signal/windows: v
cupyx/scipy/sparse SparseEfficiencyWarning! SparseWarning! _spbase block_array block_diag bmat
  coo_array coo_matrix csc_array csc_matrix csr_array csr_matrix dia_array dia_matrix diags
  diags_array eye eye_array find get_index_dtype hstack identity issparse isspmatrix isspmatrix_coo
  isspmatrix_csc isspmatrix_csr isspmatrix_dia kron kronsum matrix_transpose permute_dims rand
  random random_array safely_cast_index_arrays sparray spdiags spmatrix swapaxes tril triu vstack
cupyx/scipy/sparse/_base _format_names _spbase>cupyx/scipy/sparse: isdense
  issparse>cupyx/scipy/sparse: isspmatrix>cupyx/scipy/sparse: sparray>cupyx/scipy/sparse:
  spmatrix>cupyx/scipy/sparse:
cupyx/scipy/sparse/_compressed _compressed_sparse_matrix scipy_available=True
cupyx/scipy/sparse/_construct _any_sparray _array_containers _compressed_sparse_stack _to_array
  block_array>cupyx/scipy/sparse: block_diag>cupyx/scipy/sparse: bmat>cupyx/scipy/sparse:
  diags>cupyx/scipy/sparse: diags_array>cupyx/scipy/sparse: eye>cupyx/scipy/sparse:
  eye_array>cupyx/scipy/sparse: hstack>cupyx/scipy/sparse: identity>cupyx/scipy/sparse:
  kron>cupyx/scipy/sparse: kronsum>cupyx/scipy/sparse: matrix_transpose>cupyx/scipy/sparse:
  permute_dims>cupyx/scipy/sparse: rand>cupyx/scipy/sparse: random>cupyx/scipy/sparse:
  random_array>cupyx/scipy/sparse: spdiags>cupyx/scipy/sparse: swapaxes>cupyx/scipy/sparse:
  vstack>cupyx/scipy/sparse:
cupyx/scipy/sparse/_coo _coo_base _scipy_available=True coo_array>cupyx/scipy/sparse:
  coo_matrix>cupyx/scipy/sparse: isspmatrix_coo>cupyx/scipy/sparse:
cupyx/scipy/sparse/_csc _csc_base _scipy_available=True csc_array>cupyx/scipy/sparse:
  csc_matrix>cupyx/scipy/sparse: isspmatrix_csc>cupyx/scipy/sparse:
cupyx/scipy/sparse/_csr _BINOPT_EQ_ _BINOPT_GE_ _BINOPT_GT_ _BINOPT_LE_ _BINOPT_LT_ _BINOPT_MAX_
  _BINOPT_MIN_ _BINOPT_NE_ _FIND_INDEX_HOLDING_COL_IN_ROW_ _GET_ROW_ID_ _csr_base _cupy_csr2dense
  _cupy_csr_diagonal _cupy_divide_by_dense _is_csc _is_csr _scipy_available=True binopt_csr
  check_shape_for_pointwise_op csr2dense csr_array>cupyx/scipy/sparse:
  csr_matrix>cupyx/scipy/sparse: cupy_binopt_csr_step1 cupy_binopt_csr_step2 cupy_dense2csr_step1
  cupy_dense2csr_step2 cupy_multiply_by_csr_step1 cupy_multiply_by_csr_step2 cupy_multiply_by_dense
  dense2csr isspmatrix_csr>cupyx/scipy/sparse: multiply_by_csr multiply_by_dense multiply_by_scalar
cupyx/scipy/sparse/_data _data_matrix _find_missing_index _install_ufunc _install_ufuncs
  _minmax_mixin _non_zero_cmp _ufuncs
cupyx/scipy/sparse/_dia _dia_base _scipy_available=True dia_array>cupyx/scipy/sparse:
  dia_matrix>cupyx/scipy/sparse: isspmatrix_dia>cupyx/scipy/sparse:
cupyx/scipy/sparse/_extract _check_A_type _is_sparray _masked_coo find>cupyx/scipy/sparse:
  tril>cupyx/scipy/sparse: triu>cupyx/scipy/sparse:
cupyx/scipy/sparse/_index IndexMixin _bool_scalar_types _boolean_index_to_array _check_mask_shape
  _compatible_boolean_index _compress_getitem_complex_kern _compress_getitem_kern
  _csr_indptr_to_coo_rows _csr_row_index _csr_row_index_ker _csr_sample_values
  _csr_sample_values_kern _eliminate_ellipsis _first_element_bool _get_csr_submatrix_major_axis
  _get_csr_submatrix_minor_axis _insert_many_populate_arrays _int_scalar_types _normalize_index
  _select_last_indices _spbase>cupyx/scipy/sparse: _try_is_scipy_sparse _unique_mask_kern
  _unpack_index issparse>cupyx/scipy/sparse: scipy_available=True sparray>cupyx/scipy/sparse:
cupyx/scipy/sparse/_sputils _upcast_memo add_at_accumulator_dtype check_data_dtype check_shape
  collapse_2d_axis get_dtype>cupy/_core/fusion: get_index_dtype>cupyx/scipy/sparse: get_sum_dtype
  is_16bit_float is_float_dtype is_sparse_data_dtype isdense isscalarlike
  safely_cast_index_arrays>cupyx/scipy/sparse: supported_dtypes upcast validate_axis_1d validateaxis
cupyx/scipy/sparse/_util check_input_ndim check_shape isdense>cupyx/scipy/sparse/_base: isintlike
  isscalarlike isshape
cupyx/scipy/sparse/csgraph connected_components
cupyx/scipy/sparse/csgraph/_traversal _cupy_adjust_labels _cupy_count_components
  connected_components>cupyx/scipy/sparse/csgraph: pylibcugraph_available=False
cupyx/scipy/sparse/linalg LinearOperator SuperLU aslinearoperator bicgstab cg cgs eigsh factorized
  gmres lobpcg lsmr lsqr matrix_power minres norm spilu splu spsolve spsolve_triangular svds
cupyx/scipy/sparse/linalg/_eigen _ABS_PREAMBLE _DIVERGE_RTOL _RNG_TYPES _augmented_orthnormal_cols
  _default_v0 _eigsh_impl _eigsh_solve_ritz _kernel_abs_axis_sum _kernel_abs_sum _kernel_normalize
  _kernel_three_term _lanczos_asis _lanczos_checked _lanczos_fast _norm_upper_bound _resolve_rng
  _restart_ortho eigsh>cupyx/scipy/sparse/linalg: identity>cupyx/scipy/sparse:
  issparse>cupyx/scipy/sparse: lu_factor>cupyx/scipy/linalg: lu_solve>cupyx/scipy/linalg:
  splu>cupyx/scipy/sparse/linalg: svds>cupyx/scipy/sparse/linalg:
cupyx/scipy/sparse/linalg/_interface IdentityOperator LinearOperator>cupyx/scipy/sparse/linalg:
  MatrixLinearOperator _AdjointLinearOperator _AdjointMatrixOperator _CustomLinearOperator
  _PowerLinearOperator _ProductLinearOperator _ScaledLinearOperator _SumLinearOperator
  _TransposedLinearOperator _get_dtype aslinearoperator>cupyx/scipy/sparse/linalg:
cupyx/scipy/sparse/linalg/_iterative _make_compute_hu _make_fast_matvec _make_system
  bicgstab>cupyx/scipy/sparse/linalg: cg>cupyx/scipy/sparse/linalg: cgs>cupyx/scipy/sparse/linalg:
  gmres>cupyx/scipy/sparse/linalg:
cupyx/scipy/sparse/linalg/_lobpcg _applyConstraints _as2d _b_orthonormalize _bmat _cholesky _eigh
  _get_indx _makeOperator _report_nonhermitian lobpcg>cupyx/scipy/sparse/linalg:
cupyx/scipy/sparse/linalg/_matfuncs _pow_by_squaring matrix_power>cupyx/scipy/sparse/linalg:
cupyx/scipy/sparse/linalg/_norm _sparse_frobenius_norm norm>cupyx/scipy/sparse/linalg:
cupyx/scipy/sparse/linalg/_solve CusparseLU SuperLU>cupyx/scipy/sparse/linalg: _check_symmetric
  _make_system>cupyx/scipy/sparse/linalg/_iterative: _should_use_spsm _symOrtho
  factorized>cupyx/scipy/sparse/linalg: lsmr>cupyx/scipy/sparse/linalg:
  lsqr>cupyx/scipy/sparse/linalg: minres>cupyx/scipy/sparse/linalg: scipy_available=True
  spilu>cupyx/scipy/sparse/linalg: splu>cupyx/scipy/sparse/linalg:
  spsolve>cupyx/scipy/sparse/linalg: spsolve_triangular>cupyx/scipy/sparse/linalg:
cupyx/scipy/spatial Delaunay KDTree distance_matrix
cupyx/scipy/spatial/_delaunay Delaunay>cupyx/scipy/spatial: GDel2D
cupyx/scipy/spatial/_kdtree KDTree>cupyx/scipy/spatial: asm_kd_tree broadcast_contiguous compute_knn
  compute_tree_bounds coo_matrix>cupyx/scipy/sparse: distance_matrix>cupyx/scipy/spatial:
  find_nodes_in_radius
cupyx/scipy/spatial/_kdtree_utils COMPLEX_TYPES FLOAT_TYPES INT_TYPES KD_KERNEL KD_MODULE KNN_KERNEL
  KNN_MODULE TYPES TYPE_DECLS TYPE_NAMES UNSIGNED_TYPES _get_module_func _get_typename
  asm_kd_tree>cupyx/scipy/spatial/_kdtree: compute_knn>cupyx/scipy/spatial/_kdtree:
  compute_tree_bounds>cupyx/scipy/spatial/_kdtree: find_nodes_in_radius>cupyx/scipy/spatial/_kdtree:
  format_type_decls>cupyx/scipy/interpolate/_bspline: get_typename>cupyx/jit/_cuda_types:
cupyx/scipy/spatial/delaunay_2d
cupyx/scipy/spatial/delaunay_2d/_kernels BLOCK_SZ=128 DELAUNAY_MODULE KERNEL_DIVISION N_BLOCKS=512
  PRED_BLOCK_SZ=32 PRED_N_BLOCKS=64 SCHEWCHUK_DEF check_delaunay_exact_exact
  check_delaunay_exact_fast check_delaunay_fast check_if_coplanar_points collect_free_slots
  compact_tris compute_distance_2d count_vertex_neighbors encode_barycenters encode_edges
  fill_vertex_neighbors find_closest_tri flip get_morton_number init_point_location_exact
  init_point_location_fast init_predicate is_tri_active make_compact_map make_first_tri
  make_key_from_tri_has_vert mark_inf_tri mark_rejected_flips mark_special_tris pick_winner_point
  relocate_points_exact relocate_points_fast shift shift_opp_tri shift_tri_idx split_points_exact
  split_points_fast split_tri update_flip_trace update_opp update_vert_idx vote_for_point
cupyx/scipy/spatial/delaunay_2d/_schewchuk SCHEWCHUK_DEF
cupyx/scipy/spatial/delaunay_2d/_tri ActTriMode CheckDelaunayMode
  GDel2D>cupyx/scipy/spatial/_delaunay: _compute_triangle_orientation
  check_delaunay_exact_exact>cupyx/scipy/spatial/delaunay_2d/_kernels:
  check_delaunay_exact_fast>cupyx/scipy/spatial/delaunay_2d/_kernels:
  check_delaunay_fast>cupyx/scipy/spatial/delaunay_2d/_kernels:
  check_if_coplanar_points>cupyx/scipy/spatial/delaunay_2d/_kernels:
  collect_free_slots>cupyx/scipy/spatial/delaunay_2d/_kernels:
  compact_tris>cupyx/scipy/spatial/delaunay_2d/_kernels:
  compute_distance_2d>cupyx/scipy/spatial/delaunay_2d/_kernels:
  count_vertex_neighbors>cupyx/scipy/spatial/delaunay_2d/_kernels:
  encode_barycenters>cupyx/scipy/spatial/delaunay_2d/_kernels:
  encode_edges>cupyx/scipy/spatial/delaunay_2d/_kernels:
  fill_vertex_neighbors>cupyx/scipy/spatial/delaunay_2d/_kernels:
  find_closest_tri>cupyx/scipy/spatial/delaunay_2d/_kernels:
  flip>cupyx/scipy/spatial/delaunay_2d/_kernels:
  get_morton_number>cupyx/scipy/spatial/delaunay_2d/_kernels:
  init_point_location_exact>cupyx/scipy/spatial/delaunay_2d/_kernels:
  init_point_location_fast>cupyx/scipy/spatial/delaunay_2d/_kernels:
  init_predicate>cupyx/scipy/spatial/delaunay_2d/_kernels:
  is_tri_active>cupyx/scipy/spatial/delaunay_2d/_kernels:
  make_compact_map>cupyx/scipy/spatial/delaunay_2d/_kernels:
  make_first_tri>cupyx/scipy/spatial/delaunay_2d/_kernels:
  make_key_from_tri_has_vert>cupyx/scipy/spatial/delaunay_2d/_kernels:
  mark_inf_tri>cupyx/scipy/spatial/delaunay_2d/_kernels:
  mark_rejected_flips>cupyx/scipy/spatial/delaunay_2d/_kernels:
  mark_special_tris>cupyx/scipy/spatial/delaunay_2d/_kernels:
  pick_winner_point>cupyx/scipy/spatial/delaunay_2d/_kernels:
  relocate_points_exact>cupyx/scipy/spatial/delaunay_2d/_kernels:
  relocate_points_fast>cupyx/scipy/spatial/delaunay_2d/_kernels:
  shift>cupyx/scipy/spatial/delaunay_2d/_kernels:
  shift_opp_tri>cupyx/scipy/spatial/delaunay_2d/_kernels:
  shift_tri_idx>cupyx/scipy/spatial/delaunay_2d/_kernels:
  split_points_exact>cupyx/scipy/spatial/delaunay_2d/_kernels:
  split_points_fast>cupyx/scipy/spatial/delaunay_2d/_kernels:
  split_tri>cupyx/scipy/spatial/delaunay_2d/_kernels:
  update_flip_trace>cupyx/scipy/spatial/delaunay_2d/_kernels:
  update_opp>cupyx/scipy/spatial/delaunay_2d/_kernels:
  update_vert_idx>cupyx/scipy/spatial/delaunay_2d/_kernels:
  vote_for_point>cupyx/scipy/spatial/delaunay_2d/_kernels:
cupyx/scipy/spatial/distance MetricInfo _METRICS _METRICS_NAMES _METRIC_ALIAS _METRIC_INFOS
  _convert_to_type _validate_pdist_input canberra cdist chebyshev check_soft_dependencies cityblock
  correlation cosine cupy>cupy cuvs_available=False distance_matrix>cupyx/scipy/spatial: euclidean
  hamming hellinger jensenshannon kl_divergence minkowski pdist pylibraft_available=False russellrao
  sqeuclidean
cupyx/scipy/special agm bdtr bdtrc bdtri beta betainc betaincinv betaln binom boxcox boxcox1p btdtr
  btdtri cbrt chdtr chdtrc chdtri cosdg cosm1 cotdg dawsn digamma ellipeinc ellipj ellipk ellipkinc
  ellipkm1 entr erf erfc erfcinv erfcx erfi erfinv exp1 exp10 exp2 expi expit expm1 expn exprel fdtr
  fdtrc fdtri gamma gammainc gammaincc gammainccinv gammaincinv gammaln gammasgn gdtr gdtrc huber i0
  i0e i1 i1e inv_boxcox inv_boxcox1p j0 j1 k0 k0e k1 k1e kl_div lambertw log1p log_expit log_ndtr
  log_softmax loggamma logit logsumexp lpmv multigammaln nbdtr nbdtrc nbdtri ndtr ndtri ndtri_exp
  owens_t pdtr pdtrc pdtri poch poisson_binom_cdf polygamma pseudo_huber
  psi>cupyx/scipy/special:digamma radian rel_entr rgamma round>cupy: shichi sici sinc>cupy: sindg
  softmax sph_harm sph_harm_y spherical_yn tandg tklmbda voigt_profile wofz wright_bessel xlog1py
  xlogy y0 y1 yn zeta zetac
cupyx/scipy/special/_agm agm>cupyx/scipy/special:
cupyx/scipy/special/_basic cbrt>cupyx/scipy/special: cosdg>cupyx/scipy/special:
  cosm1>cupyx/scipy/special: cosm1_implementation cotdg>cupyx/scipy/special:
  exp10>cupyx/scipy/special: exp2>cupyx/scipy/special: expm1>cupyx/scipy/special:
  exprel>cupyx/scipy/special: log1p>cupyx/scipy/special: pi180_preamble radian>cupyx/scipy/special:
  radian_implementation sindg>cupyx/scipy/special: tancot_implementation tandg>cupyx/scipy/special:
cupyx/scipy/special/_bessel chbevl_implementation i0>cupyx/scipy/special: i0e>cupyx/scipy/special:
  i1>cupyx/scipy/special: i1e>cupyx/scipy/special: j0>cupyx/scipy/special: j1>cupyx/scipy/special:
  k0>cupyx/scipy/special: k0e>cupyx/scipy/special: k1>cupyx/scipy/special: k1e>cupyx/scipy/special:
  k_preamble y0>cupyx/scipy/special: y1>cupyx/scipy/special: yn>cupyx/scipy/special:
cupyx/scipy/special/_beta beta>cupyx/scipy/special: beta_definition beta_preamble
  betainc>cupyx/scipy/special: betaincinv>cupyx/scipy/special: betaln>cupyx/scipy/special:
  gamma_definition incbet_definition incbet_preamble incbi_definition incbi_preamble
  lbeta_definition lbeta_symp_definition lgam_sgn_definition p1evl_definition polevl_definition
cupyx/scipy/special/_binom beta_definition beta_preamble binom>cupyx/scipy/special: binom_definition
  gamma_definition lbeta_definition lbeta_symp_definition lgam_sgn_definition p1evl_definition
  polevl_definition
cupyx/scipy/special/_complexstuff zlog1_definition
cupyx/scipy/special/_convex_analysis _float_preamble entr>cupyx/scipy/special:
  huber>cupyx/scipy/special: kl_div>cupyx/scipy/special: pseudo_huber>cupyx/scipy/special:
  rel_entr>cupyx/scipy/special:
cupyx/scipy/special/_dawsn dawsn>cupyx/scipy/special:
cupyx/scipy/special/_digamma digamma>cupyx/scipy/special: digamma_preamble polevl_definition
cupyx/scipy/special/_ellip ellipeinc>cupyx/scipy/special: ellipeinc_preamble
  ellipj>cupyx/scipy/special: ellipj_preamble ellipk>cupyx/scipy/special:
  ellipkinc>cupyx/scipy/special: ellipkinc_preamble ellipkm1>cupyx/scipy/special: ellpk_definition
  polevl_definition
cupyx/scipy/special/_erf erf>cupyx/scipy/special: erfc>cupyx/scipy/special:
  erfcinv>cupyx/scipy/special: erfcx>cupyx/scipy/special: erfinv>cupyx/scipy/special:
cupyx/scipy/special/_erfi erfi>cupyx/scipy/special:
cupyx/scipy/special/_exp1 exp1>cupyx/scipy/special: exp1_definition math_constants_and_eul
cupyx/scipy/special/_expi exp1_definition expi>cupyx/scipy/special: expi_definition
  math_constants_and_eul
cupyx/scipy/special/_expn expn>cupyx/scipy/special: expn_definition expn_large_n_definition
  gamma_definition polevl_definition
cupyx/scipy/special/_gamma _gamma_body cgamma_definition chbevl_implementation
  crgamma_implementation gamma>cupyx/scipy/special: gamma_definition loggamma_definition
  rgamma>cupyx/scipy/special: rgamma_implementation
cupyx/scipy/special/_gammainc _igam_h _igam_preamble _igami_preamble _lanczos_h _lanczos_preamble
  _misc_preamble _unity_c_partial _zeta_c gamma_definition gammainc>cupyx/scipy/special:
  gammaincc>cupyx/scipy/special: gammainccinv>cupyx/scipy/special: gammaincinv>cupyx/scipy/special:
  lgam_definition p1evl_definition polevl_definition ratevl_definition zeta_definition
cupyx/scipy/special/_gammaln gammaln>cupyx/scipy/special: multigammaln>cupyx/scipy/special:
cupyx/scipy/special/_gammasgn gammasgn>cupyx/scipy/special: gammasgn_definition
cupyx/scipy/special/_lambertw _lambertw_scalar lambertw>cupyx/scipy/special: lambertw_preamble
cupyx/scipy/special/_loggamma ceval_poly_definition csinpi_definition loggamma>cupyx/scipy/special:
  loggamma_definition loggamma_real_definition zlog1_definition
cupyx/scipy/special/_logsoftmax _log_softmax_kernel log_softmax>cupyx/scipy/special:
cupyx/scipy/special/_logsumexp logsumexp>cupyx/scipy/special:
cupyx/scipy/special/_lpmv lpmv>cupyx/scipy/special: lpmv_definition nan_inf
cupyx/scipy/special/_ndtri_exp ndtri_exp>cupyx/scipy/special:
cupyx/scipy/special/_owens_t owens_t>cupyx/scipy/special:
cupyx/scipy/special/_poch gammasgn_definition lgam_definition poch>cupyx/scipy/special:
  poch_definition
cupyx/scipy/special/_polygamma polygamma>cupyx/scipy/special:
cupyx/scipy/special/_sici shichi>cupyx/scipy/special: sici>cupyx/scipy/special:
cupyx/scipy/special/_softmax softmax>cupyx/scipy/special:
cupyx/scipy/special/_spfun_stats ElementwiseKernel>cupy: _poisson_binom_cdf_all
  _take_from_discrete_cdf poisson_binom_cdf>cupyx/scipy/special: preamble
cupyx/scipy/special/_sph_harm _sph_harm lpmv_definition poch_definition
  sph_harm>cupyx/scipy/special: sph_harm_y>cupyx/scipy/special: sph_harmonic_definition
cupyx/scipy/special/_spherical_bessel _spherical_dyn_real _spherical_yn_real
  spherical_bessel_preamble spherical_yn>cupyx/scipy/special:
cupyx/scipy/special/_statistics boxcox>cupyx/scipy/special: boxcox1p>cupyx/scipy/special:
  boxcox1p_definition boxcox_definition expit>cupyx/scipy/special: expit_definition
  inv_boxcox>cupyx/scipy/special: inv_boxcox1p>cupyx/scipy/special: inv_boxcox1p_definition
  inv_boxcox_definition log_expit>cupyx/scipy/special: log_expit_definition
  logit>cupyx/scipy/special: logit_definition
cupyx/scipy/special/_stats_distributions _btdtr _btdtri _igam_preamble _igami_preamble
  bdtr>cupyx/scipy/special: bdtr_definition bdtrc>cupyx/scipy/special: bdtrc_definition
  bdtri>cupyx/scipy/special: bdtri_definition btdtr>cupyx/scipy/special: btdtri>cupyx/scipy/special:
  chdtr>cupyx/scipy/special: chdtr_definition chdtrc>cupyx/scipy/special: chdtrc_definition
  chdtri>cupyx/scipy/special: chdtri_definition fdtr>cupyx/scipy/special: fdtr_definition
  fdtrc>cupyx/scipy/special: fdtrc_definition fdtri>cupyx/scipy/special: fdtri_definition
  gdtr>cupyx/scipy/special: gdtr_definition gdtrc>cupyx/scipy/special: gdtrc_definition
  incbet_preamble incbi_preamble log_ndtr>cupyx/scipy/special: log_ndtr_definition
  nbdtr>cupyx/scipy/special: nbdtr_definition nbdtrc>cupyx/scipy/special: nbdtrc_definition
  nbdtri>cupyx/scipy/special: nbdtri_definition ndtr>cupyx/scipy/special: ndtri>cupyx/scipy/special:
  pdtr>cupyx/scipy/special: pdtr_definition pdtrc>cupyx/scipy/special: pdtrc_definition
  pdtri>cupyx/scipy/special: pdtri_definition
cupyx/scipy/special/_tklmbda tklmbda>cupyx/scipy/special:
cupyx/scipy/special/_trig ccospi_definition csinpi_definition
cupyx/scipy/special/_voigt_profile voigt_profile>cupyx/scipy/special:
cupyx/scipy/special/_wofz wofz>cupyx/scipy/special:
cupyx/scipy/special/_wright_bessel wright_bessel>cupyx/scipy/special: wright_bessel_preamble
cupyx/scipy/special/_xlogy xlog1py>cupyx/scipy/special: xlog1py_definition
  xlogy>cupyx/scipy/special: xlogy_definition
cupyx/scipy/special/_zeta zeta>cupyx/scipy/special: zeta_definition
cupyx/scipy/special/_zetac _lanczos_preamble p1evl_definition polevl_definition zeta_definition
  zeta_reflection zetac>cupyx/scipy/special: zetac_definition zetac_h zetac_positive_definition
  zetac_preamble zetac_smallneg_definition
cupyx/scipy/stats boxcox_llf entropy trim_mean zmap zscore
cupyx/scipy/stats/_distributions _normalize entropy>cupyx/scipy/stats:
cupyx/scipy/stats/_morestats _log_mean _log_var boxcox_llf>cupyx/scipy/stats:
cupyx/scipy/stats/_stats trim_mean>cupyx/scipy/stats:
cupyx/scipy/stats/_stats_py _first _isconst zmap>cupyx/scipy/stats: zscore>cupyx/scipy/stats:
cupyx/signal ca_cfar cfar_alpha channelize_poly complex_cepstrum convolve1d2o convolve1d3o firfilter
  firfilter2 firfilter_zi freq_shift inverse_complex_cepstrum minimum_phase mvdr pulse_compression
  pulse_doppler real_cepstrum
cupyx/signal/_acoustics complex_cepstrum>cupyx/signal: inverse_complex_cepstrum>cupyx/signal:
  minimum_phase>cupyx/signal: real_cepstrum>cupyx/signal:
cupyx/signal/_acoustics/_cepstrum _complex_cepstrum_kernel _inverse_complex_cepstrum_kernel
  _minimum_phase_kernel _real_cepstrum_kernel complex_cepstrum>cupyx/signal:
  inverse_complex_cepstrum>cupyx/signal: minimum_phase>cupyx/signal: real_cepstrum>cupyx/signal:
cupyx/signal/_convolution convolve1d2o>cupyx/signal: convolve1d3o>cupyx/signal:
cupyx/signal/_convolution/_convolve _convolve1d2o _convolve1d2o_kernel _convolve1d3o
  _convolve1d3o_kernel convolve1d2o>cupyx/signal: convolve1d3o>cupyx/signal:
cupyx/signal/_filtering channelize_poly>cupyx/signal: firfilter>cupyx/signal:
  firfilter2>cupyx/signal: firfilter_zi>cupyx/signal: freq_shift>cupyx/signal:
cupyx/signal/_filtering/_filtering _CHANNELIZER_16X16_KERNEL _CHANNELIZER_32X32_KERNEL
  _CHANNELIZER_8X8_KERNEL _CHANNELIZER_KERNEL_PREAMBLE _SUPPORTED_TYPES _channelizer
  _check_supported_type _freq_shift_kernel _get_channelizer_16x16_module
  _get_channelizer_32x32_module _get_channelizer_8x8_module _get_numSM _validate_pad
  axis_reverse>cupyx/scipy/signal/_arraytools: axis_slice>cupyx/scipy/signal/_arraytools:
  channelize_poly>cupyx/signal: const_ext>cupyx/scipy/signal/_arraytools:
  even_ext>cupyx/scipy/signal/_arraytools: firfilter>cupyx/signal: firfilter2>cupyx/signal:
  firfilter_zi>cupyx/signal: freq_shift>cupyx/signal: get_typename>cupyx/jit/_cuda_types:
  odd_ext>cupyx/scipy/signal/_arraytools:
cupyx/signal/_radartools ca_cfar>cupyx/signal: cfar_alpha>cupyx/signal: mvdr>cupyx/signal:
  pulse_compression>cupyx/signal: pulse_doppler>cupyx/signal:
cupyx/signal/_radartools/_beamformers mvdr>cupyx/signal:
cupyx/signal/_radartools/_radartools _ca_cfar_1d_kernel _ca_cfar_2d_kernel _pulse_preprocess
  ca_cfar>cupyx/signal: cfar_alpha>cupyx/signal: pulse_compression>cupyx/signal:
  pulse_doppler>cupyx/signal:
cupyx/time _PerfCaseResult _cupy>cupy _repeat repeat
cupyx/tools
cupyx/tools/_generate_wheel_metadata _generate_wheel_metadata _get_records main
cupyx/tools/install_library _cutensor_records _deprecation_message _make_cutensor_record
  _make_cutensor_url _make_nccl_record _make_nccl_url _nccl_records _unpack_archive
  calculate_destination install_lib library_records main
"""
