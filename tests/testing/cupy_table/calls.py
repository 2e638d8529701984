"""The calls of the table: each group of sources, on each of that group's operands."""

import re

TYPES = "?bBhiIlLefdFD"
LAYOUTS = ["C 4x6", "F 4x6", "strided 4x6", "permuted 3x4x5", "C 6", "C -", "C 0x3"]
CUBES = ["C 3x4x5", "F 3x4x5", "permuted 3x4x5"]


def _on(types, layouts=("C 4x6",), values="mixed"):
    return [f"{code} {layout} {values}" for code in types for layout in layouts]


def _pairs(text, layout="C 4x6", second="positive"):
    return [f"{a} {layout} mixed ; {b} {layout} {second}" for a, b in text.split()]


def _twice(operands):
    return [f"{each} ; {each}" for each in operands]


def _each(names, *forms):
    return [form.replace("#", name) for name in names.split() for form in forms]


def _sources(text):
    """Sources are set apart by a new line, or by two spaces."""
    return re.split(r"\s{2,}", text.strip())


def _kernels():
    elementwise = "cp.ElementwiseKernel('T x, T y', 'T z', 'z = x * 2 + y', 'twice')"
    yield [f"{elementwise}(a, b)"], _twice(_on("f", ["C 4x6", "F 4x6", "C 0x3"])) + _pairs("fd")
    yield _each("a,a,a[0] a,np.ones(6) a", f"{elementwise}(#)"), _on("f")
    reduction = "cp.ReductionKernel('T x', 'T y', 'x', '#', 'y = a', '0', 'total')"
    forms = [f"{reduction}(a{rest})" for rest in ("", ", axis=0", ", axis=1, keepdims=True")]
    shapes = ["C 4x6", "F 4x6", "C 0x3", "C 1x1", "C 700x3", "C 3x700", "C 40x70", "F 40x70"]
    yield _each("a+b a+b*b a*3-b", *forms), _on("I", shapes)


def _views():
    yield (
        _sources("""
        a.T  a.real  a.imag  a.copy()  a.copy('K')  a.copy('F')  a.copy('A')  cp.copy(a)  a.ravel()
        a.ravel('F')  a.ravel('K')  a.ravel('A')  a.flatten()  a.flatten('F')  a.reshape(-1)
        a.reshape(a.shape)  a.reshape(2,-1)  a.reshape(2,-1,order='F')  a.squeeze()  a.view()
        a.view('u1')  a.astype('d')  a.astype('d',order='C')  a.astype(a.dtype,copy=False)  a.conj()
        a.conjugate()  cp.conj(a)  +a  a.swapaxes(0,-1)  a.transpose()  a.diagonal()  a.diagonal(1)
        a.get()  a.tolist()==a.get().tolist()  a.item()  len(a)  bool(a)  float(a)  cp.array(a)
        cp.asarray(a)  cp.asarray(a,order='F')  cp.array(a,ndmin=3)  cp.array([a,a])
        cp.ascontiguousarray(a)  cp.asfortranarray(a)  cp.require(a,requirements='C')  cp.real(a)
        cp.imag(a)  cp.real_if_close(a)  cp.atleast_1d(a)  cp.atleast_2d(a)  cp.atleast_3d(a)
        cp.expand_dims(a,0)  cp.squeeze(a[None])  cp.moveaxis(a,0,-1)  cp.rollaxis(a,-1)  cp.flip(a)
        cp.flip(a,0)  cp.fliplr(a)  cp.flipud(a)  cp.rot90(a)  cp.rot90(a,4)  cp.diag(a)
        cp.diag(a,1)  cp.diagflat(a)  cp.broadcast_to(a,(2,*a.shape))
        cp.broadcast_arrays(a,a[None])  cp.zeros_like(a)  cp.ones_like(a)  cp.full_like(a,3)
        cp.zeros_like(a,shape=(2,3))  cp.split(a,2,-1)  cp.array_split(a,3)  cp.hsplit(a,2)
        cp.tile(a,2)  cp.tile(a,(2,1))  cp.tile(a,1)  cp.repeat(a,2)  cp.repeat(a,2,0)
        a.repeat(2,-1)  cp.roll(a,1)  cp.roll(a,0,0)  cp.roll(a,2,-1)  cp.resize(a,(3,3))
        cp.tril(a)  cp.triu(a,1)  cp.pad(a,1)  cp.pad(a,0)  cp.pad(a,2,'reflect')
        cp.pad(a,1,'edge')  cp.pad(a,1,'wrap')  cp.delete(a,1,0)  cp.append(a,a)  cp.append(a,a,0)
        cp.concatenate([a,a])  cp.concatenate([a,a],-1)  cp.concatenate([a])
        cp.concatenate([a,a],None)  cp.stack([a,a])  cp.stack([a,a],-1)  cp.vstack([a,a])
        cp.hstack([a,a])  cp.dstack([a,a])  cp.column_stack([a,a])  cp.r_[a,a]  cp.c_[a,a]
        cp.nonzero(a)  a.nonzero()  cp.where(a)  cp.argwhere(a)  cp.flatnonzero(a)
        cp.where(a>0,a,0)  cp.clip(a,0,2)  a.clip(None,2)  a.round()  cp.around(a,1)  cp.diff(a)
        cp.diff(a,axis=0)  cp.diff(a,0)  cp.ediff1d(a)  cp.gradient(a)  cp.gradient(a,axis=0)
        cp.nan_to_num(a)  cp.trim_zeros(a)  cp.meshgrid(a,a)  cp.meshgrid(a,a,copy=False)
        cp.meshgrid(a,a,sparse=True)  cp.unique(a)  cp.unique(a,True,True,True)  cp.unique(a,axis=0)
        cp.isin(a,a[...,None]+1)  cp.extract(a>0,a)  cp.select([a>0],[a])  cp.trace(a)
        cp.einsum('...',a)  cp.einsum('ij->ji',a)  cp.einsum('ij->j',a)  cp.unwrap(a)  cp.cov(a)
        cp.corrcoef(a)  cp.vander(a)  cp.trapezoid(a)  cp.apply_along_axis(cp.cumsum,0,a)
        cp.fft.fftshift(a)  cp.fft.ifftshift(a,0)  cp.sort_complex(a)  cp.lexsort(a)
        cp.isclose(a,1.5)  cp.allclose(a,a)  cp.array_equal(a,a)  cp.isreal(a)  cp.iscomplex(a)
        cp.angle(a)  a[0]  a[...]  a[()]  a[::-1]  a[None]  a[1:1]  a[9]  a[a>0]  a[[0,2]]
        a[:,[0,2]]  a[...,[1,0]]  a[[0,1],[1,2]]  a[[0,1],:,[1,2]]  a[:,[0,1],[1,2]]  a[[9,-9]]
        a[True]  a[cp.array(1)]  a[:,cp.array([[0,1],[2,0]])]  a[cp.array([1.0])]  a.flat[1]
        a.flat[1:4]  a.take(1)  a.take([0,2],0)  cp.take(a,cp.array([0,9]),-1)
        cp.compress(cp.array([0,1]),a,0)  cp.take_along_axis(a,cp.zeros(a.shape,int),0)  list(a)
        """),
        _on("f", LAYOUTS) + _on("iF"),
    )


def _writes():
    yield (
        _sources("""
        cp.diag(a)[:] = 5  cp.diagonal(a)[:] = 5  cp.broadcast_to(a,(1,4,6))[0,0] = 5  a[0] = 2.7
        a[a>1] = 3  a[[0,2]] = a[1].copy()  a[:,[1,9]] = 1  a[0] = [1,2,3,4,5,6]  a[0] = np.ones(6)
        a[[0]] = np.ones(6)  a[1:] = a[:-1]  a[...] = a[::-1]  a.real = 1  a.imag = 1  a.fill(2)
        a.flat[::5] = 7  a += 1  a += 1.5  a *= a  a /= 2  a //= 2  a += a[::-1]  a **= 2  a[0] = 1j
        a[0] = -1  a[0] = 300  a.fill(-1)  a.fill(300)  a[[0]] = -1  a.sort()  a.sort(0)
        a.put([0,30],cp.array([5,6]))  cp.put(a,[1],7)  cp.putmask(a,a>1,4)  cp.fill_diagonal(a,9)
        cp.place(a,a>1,cp.ones(2,a.dtype))  cp.copyto(a,2)  cp.copyto(a,2.5)  cp.copyto(a,a[0]*1.5)
        cp.copyto(a,a[0].copy(),where=a>1)  cp.add(a,1,out=a)  cp.add(a,1.5,out=a,casting='unsafe')
        cp.add.at(a,[0,0,9],1)  cupyx.scatter_add(a,([0,0],[1,1]),2)  cp.cumsum(a,0,out=a)
        cp.sum(a[1:],0,out=a[0])  cp.clip(a,0,2,out=a)  cp.nan_to_num(a,copy=False)
        cp.put_along_axis(a,cp.zeros((1,6),int),7,0)  cp.median(a,0,overwrite_input=False)
        """),
        _on("f", ["C 4x6", "F 4x6"]) + _on("Bi"),
    )


def _casts():
    yield (
        _each(" ".join(TYPES + "H"), "a.astype('#')"),
        _on("efdF", ["C 16"], "extreme") + _on("?bL"),
    )
    forms = [
        "cp.asarray(a,'#')",
        "cp.asarray(a.get(),'#')",
        "cp.positive(a,out=cp.zeros(16,'#'),casting='unsafe')",
        "(z:=cp.zeros(16,'#'),z.__setitem__(...,a))",
        "(z:=cp.zeros(16,'#'),z.__setitem__(cp.arange(16),a))",
        "(z:=cp.zeros(16,'#'),cp.copyto(z,a,'unsafe'))",
        "cp.ascontiguousarray(a,'#')",
        "cp.concatenate([a,a],dtype='#',casting='unsafe')",
        "a[:,None].sum(1,dtype='#')",
    ]
    yield _each("B i", *forms), _on("f", ["C 16"], "extreme")


def _accuracy():
    sums = _each("sum mean std var nansum nanmean nanstd cumsum", "cp.#(a,axis=0)", "cp.#(a)")
    yield sums, _on("f", ["C 65536x2"], "large") + _on("eF", ["C 5000x2"], "positive")
    others = "cp.linalg.norm(a,axis=0)  cp.average(a,0)  cp.einsum('ij->j',a)  cp.add.reduce(a,0)"
    yield _sources(others + "  a.T@a  a[:,0].dot(a[:,1])"), _on("ef", ["C 5000x2"], "index")


def _transforms():
    real, spectra = _on("f", CUBES) + _on("?ied", ["C 4x8"]), _on("F", CUBES) + _on("D")
    lines = "cp.fft.#(a)  cp.fft.#(a,axis=0)  cp.fft.#(a,7,1,'ortho')"
    yield _each("fft ifft rfft irfft hfft ihfft", *_sources(lines)), real + spectra
    planes = "cp.fft.#(a)  cp.fft.#(a,axes=(0,1))  cp.fft.#(a,axes=(-1,0))  cp.fft.#(a,(4,4),(0,1))"
    yield _each("fft2 fftn ifftn rfft2 rfftn irfftn", *_sources(planes)), real[:4] + spectra
    forms = ["cupyx.scipy.#(a)", "cupyx.scipy.#(a,overwrite_x=True)"]
    names = (
        "fft.fft fft.ifft fft.fft2 fft.ifft2 fft.fftn fft.rfft fft.rfft2 fftpack.fft fftpack.fft2"
    )
    yield _each(names + " fft.dct", *forms), real[:2] + spectra
    forms = "fft(a,axis=0,#)  fft(a,4,#)  fft(a,5,#)  fftn(a,axes=(0,1),#)  fftn(a,axes=(0,2),#)"
    yield _each("overwrite_x=True", *(f"cupyx.scipy.fft.{it}" for it in _sources(forms))), spectra
    yield _sources("cp.fft.fft(a,overwrite_x=True)  cp.fft.fft(a,out=a)  cp.fft.fft(a,0)"), _on("F")


def _algebra():
    square = _on("f", ["C 4x4", "F 4x4", "C 2x4x4"], "definite") + _on(
        "iedF", ["C 4x4"], "definite"
    )
    whole = "cholesky det slogdet inv pinv eigvalsh matrix_rank norm cond"
    others = """
        solve(a,a)  solve(a,a[...,0,:])  matrix_power(a,1)  matrix_power(a,2)  matrix_power(a,-1)
        svd(a,compute_uv=False)  norm(a,1,-1)  norm(a,2,(-2,-1))  lstsq(a,a,None)  inv(a*0)
        cholesky(-a)  svd(a)  qr(a)  eigh(a)  svd(a[...,:3],False)  svd(a[...,:3,:],False)
        qr(a[...,:3])  qr(a,'r')  solve(a*0,a)
    """
    yield _each(whole, "cp.linalg.#(a)") + [f"cp.linalg.{it}" for it in _sources(others)], square
    products = """
        a@b  a.dot(b)  cp.inner(a,b)  cp.outer(a,b)  cp.vdot(a,b)  cp.kron(a,b)  cp.tensordot(a,b,1)
        cp.einsum('...ij,...jk->...ik',a,b)  cp.einsum('ij,jk->ki',a,b)  cp.einsum('ij,ij->ij',a,b)
        cp.cross(a[...,:3],b[...,:3])  a@b[0]  cp.convolve(a[0],b[0])
        cp.correlate(a[0],b[0],'same')
    """
    layouts = _twice(_on("f", ["F 4x4", "C 2x4x4", "C 4"]))
    yield _sources(products), _pairs("ff if ee ii ?? Ff", "C 4x4") + layouts


def _creation():
    yield (
        _sources("""
        cp.arange(5)  cp.arange(1,2,.3)  cp.arange(5,dtype='e')  cp.arange(.5,4,1.5,dtype='i')
        cp.arange(3,dtype='?')  cp.linspace(0,1,5)  cp.linspace(-3,4,5,dtype='i')
        cp.logspace(0,1,3)  cp.linspace(0,1,5,retstep=True)
        cp.linspace(cp.zeros(2),cp.ones(2),3,axis=1)  cp.eye(3,4,1)  cp.eye(3,order='F')
        cp.identity(2,'i')  cp.tri(3)  cp.full((2,3),1.5,order='F')  cp.full(2,1)  cp.full(2,-1,'B')
        cp.full(2,np.float32(1))  cp.ones((2,3),order='F')  cp.zeros(2,'U1')  cp.array([1,2.5])
        cp.array([])  cp.array(3)  cp.array(np.ones((2,3),order='F'))  cp.array([300],'B')
        cp.indices((2,3))  cp.mgrid[:2,:3]  cp.ogrid[:2,:3]  cp.ix_([0,1],[2])  cp.tril_indices(3)
        cp.triu_indices(3)  cp.diag_indices(3)  cp.mask_indices(3,cp.triu)  cp.hanning(5)
        cp.hamming(5)  cp.blackman(5)  cp.bartlett(5)  cp.kaiser(5,2)  cp.fft.fftfreq(5)
        cp.fft.rfftfreq(6,.5)  cp.unravel_index(cp.arange(5),(2,3))
        cp.ravel_multi_index((cp.arange(2),cp.arange(2)),(2,3))  cp.packbits(cp.arange(9)%2)
        cp.unpackbits(cp.arange(3,dtype='B'))  cp.add(1,2)  cp.sqrt(2)  cp.sqrt(np.float32(2))
        """),
        [""],
    )
    yield (
        _sources("""
        cp.bincount(a)  cp.bincount(a,b)  cp.histogram(a,3)  cp.histogram(a,b)  cp.digitize(a,b)
        cp.histogram(a,3,weights=b)  cp.histogram2d(a,b,2)  cp.searchsorted(b,a)  cp.interp(a,b,b)
        cp.union1d(a,b)  cp.intersect1d(a,b)  cp.setdiff1d(b,a)  cp.setxor1d(a,b)  cp.polyval(a,b)
        cp.polyadd(a,b)  cp.polymul(a,b)  cp.polyfit(b,a,1)  cp.average(a,weights=b)
        cp.unique_all(a)  cp.choose(a,cp.stack([b,b+1,b+2]))  cp.repeat(b,a)
        cp.add.reduceat(b,[0,3])  cp.add.outer(a,b)
        """),
        [f"{code} C 6 index ; {code} C 6 sorted" for code in "if"],
    )
    filters = """
        ndimage.gaussian_filter(a,1)  ndimage.uniform_filter(a,3)  ndimage.median_filter(a,3)
        ndimage.sobel(a)  ndimage.shift(a,.3,order=1)  ndimage.label(a>1)  ndimage.binary_erosion(a)
        special.erf(a)  special.expit(a)  special.gammaln(a+5)  special.logsumexp(a,0)
    """
    yield [f"cupyx.scipy.{it}" for it in _sources(filters)], _on("f", ["F 4x6"]) + _on("B")


def _reductions():
    common = "sum prod mean std max argmax any cumsum"
    rare = """min argmin var all cumprod ptp median count_nonzero average sort argsort nansum
        nanprod nanmean nanvar nanmax nanargmin nancumsum nanmedian"""
    yield _each(common, "cp.#(a,axis=0)"), _on(TYPES)
    yield _each(rare, "cp.#(a,axis=0)"), _on("?ieF")
    ordered = "cumsum cumprod sort argsort median sum argmax"
    yield _each(ordered, "cp.#(a,axis=0)", "cp.#(a,axis=1)", "cp.#(a,axis=-1)"), _on("f", CUBES)
    axes = "a.#()  a.#(axis=-1,keepdims=True)  a.#(axis=(0,1))  a.#(axis=0)  a.#(axis=5)"
    yield _each("sum mean max argmax var", *_sources(axes)), _on("f", LAYOUTS)
    yield _each(f"{common} {rare}", "cp.#(a)"), _on("f", ["C 4x6"], "gaps") + _on("f", ["C 0x3"])
    quantiles = _each("quantile percentile", "cp.#(a,.3)", "cp.#(a,[.2,.7],axis=0)")
    yield quantiles, _on("ied") + _on("f", CUBES[:2])
    yield _each("sum mean cumsum var", "a.#(0,dtype='d')", "a.#(0,dtype='i')"), _on("bf")
    methods = "add.reduce(a)  add.accumulate(a)  multiply.reduce(a,1)  maximum.reduce(a)"
    methods += "  subtract.reduce(a)  maximum.accumulate(a)  logical_or.reduce(a)"
    yield [f"cp.{it}" for it in _sources(methods)], _on("if")


def _arithmetic():
    operators = "+ - * / // % ** < == & <<"
    yield _each(operators, "a#b"), _pairs("?? bB ii iL if ee le fd FF")
    yield _each("+ * ** >", "a#2", "a#2.5", "a#np.float64(2)", "a#-1", "a#300"), _on("?Bif")
    yield _sources("a*1j  2**a  a+cp.array(2.)  a+True  a+[1]  a==None  -a  ~a  abs(a)"), _on("?Bf")
    yield _sources("a//0  a%0  a/0  cp.fmod(a,0)  divmod(a,-2)  a<<40  a>>70  a<<-1"), _on("Bilf")
    yield (
        _sources("a+b  a>b  cp.exp(a)  a+b[...,:1]  cp.add(a,b,dtype='d')"),
        _twice(_on("f", LAYOUTS[1:5])),
    )
    extremes = _each("sign rint floor nan_to_num signbit around", "cp.#(a)") + _sources(
        "a.clip(0,3)"
    )
    extremes += _each("maximum fmin remainder floor_divide power heaviside", "cp.#(a,a[::-1])")
    yield extremes, _on("f", ["C 16"], "extreme")
    unary = """sqrt exp log sin tanh arctan floor ceil trunc rint around fix sign square reciprocal
        fabs cbrt conj angle isnan signbit logical_not modf frexp deg2rad sinc i0 nan_to_num
        positive bitwise_count expm1 log2"""
    yield _each(unary, "cp.#(a)"), _on("?bieF", values="positive")
    binary = """maximum fmin hypot arctan2 copysign fmod gcd lcm ldexp logaddexp float_power
        heaviside nextafter logical_and isclose"""
    yield (
        _each(binary, "cp.#(a,b)") + _sources("cp.where(a>0,a,b)  a.clip(b,9)"),
        _pairs("?? bb ii ei FF"),
    )


def _ufuncs():
    unary = """abs arccos arccosh arcsin arcsinh arctanh cos cosh tan sinh exp2 log10 log1p degrees
        radians invert isfinite isinf isneginf isposinf negative real_if_close round"""
    yield _each(unary, "cp.#(a)"), _on("?BheD")
    binary = """bitwise_or bitwise_xor right_shift divide divmod fmax minimum less_equal not_equal
        logaddexp2 logical_xor mod pow subtract floor_divide"""
    yield _each(binary, "cp.#(a,b)"), _pairs("?? Bb hI Ll ef DD")
    tenths = "a//.1  a%.1  divmod(a,-.1)  a%=.3  cp.fmod(a,.1)  (a*1e3)%np.pi  cp.around(a/7,2)"
    yield _sources(tenths + "  cp.around(a*50,-1)  2**-a  a**.5  a**0  7//a  7%a"), _on("iefd")
    scalars = "a+np.int8(1)  a+1e40  a<2**70  a+2**40  cp.where(a>0,1,2.5)  cp.maximum(a,.5)"
    scalars += "  a.clip(.5,2.5)  a.clip(-1,300)  cp.where(a>0,a,-1)  cp.full_like(a,2.5)  a=='x'"
    yield _sources(scalars + "  a!=None  a+np.array(1)  a+np.ones(6)  np.float32(2)*a"), _on("Bie")
    casts = """
        (a*2).astype('B')  (a*2).astype('b')  (a*200).astype('H')  cp.array(a,'I')
        a.cumsum(dtype='I')  cp.multiply(a,2,dtype='I',casting='unsafe')
        cp.stack([a],dtype='I',casting='unsafe')  (z:=cp.zeros(16,'I'),z.put(cp.arange(16),a))
        a[:,None].sum(1,out=cp.zeros(16,'I'))  (z:=cp.zeros(16,'I'),cp.add.at(z,cp.arange(16),a))
        cp.full(16,a[0],'I')  cp.array([a],'I')  (z:=cp.zeros(16,'I'),z.fill(a[0]))
        cp.full_like(a,a[0],'I')  a[:,None].max(1,cp.zeros(16,'I'))
    """
    yield _sources(casts), _on("efd", ["C 16"], "extreme")


def _keywords():
    sources = """
        cp.argsort(a,stable=True)  cp.sort(a,kind='quicksort')  cp.sort(a,kind='stable')
        cp.argsort(a,kind='quicksort')  cp.argsort(a,-1,'stable')  cp.sort(a,stable=True)
        cp.partition(a,1,kind='introselect')  cp.broadcast_to(a,(4,4),subok=False)  cp.clip(a,min=0)
        cp.copy(a,subok=False)  cp.count_nonzero(a,0,keepdims=True)  cp.indices((2,2),sparse=True)
        cp.isin(a,a,kind='sort')  cp.lexsort(a,axis=0)  cp.std(a,correction=1)  a.var(ddof=1)
        cp.quantile(a,.3,method='lower')  cp.take(a,1,mode='clip')  cp.unique(a,sorted=True)
        cp.linalg.cholesky(a,upper=True)  cp.linalg.pinv(a,hermitian=True)
        cp.linalg.pinv(a,rcond=.1)  cp.linalg.matrix_rank(a,rtol=.1)
        cp.linalg.svd(a,hermitian=True)  a.astype('d',casting='safe')  a.astype('d',subok=True)
        cp.zeros(2,like=a)  cp.zeros(2,device='cpu')  cp.add(a,a,order='F')  cp.add(a,a,subok=True)
        cp.add(a,a,where=a>0)  a.sum(initial=1)  a.argmax(0,dtype='i')  cp.flip(a=a)  cp.cov(a=a)
        cp.histogram(x=a)  cp.stack(tup=[a,a])  cp.delete(a,indices=1)  cp.sum(a=a,axis=0)
        cp.zeros_like(a,subok=True)  cp.asarray(a,'d',copy=False)  a.item(1)
        a.reshape(-1,copy=True)  cp.matmul(a,a,dtype='d')  cp.matmul(a,a,out=a)
        a.dot(a,out=a.T.copy())  cp.einsum('ij,jk',a,a,out=a.copy())
        cp.einsum('ij,jk',a,a,order='F')  a.put(99,1,'raise')  cp.median(a,(0,1),keepdims=True)
        cp.diff(a,prepend=0)  cp.pad(a,1,'mean')  cp.pad(a,1,'median')  cp.searchsorted(a[0],2.)
        cp.interp(a,a[0].get(),a[0])  cp.linalg.norm(a,'nuc')  cp.round(a,out=a)
        cp.nan_to_num(a,nan=1)  cp.average(a,0,returned=True)  cp.unique(a,return_counts=True)
        cp.array(a,subok=True)  cp.tile(a,reps=2)  cp.repeat(a,[1,2,0,1],0)
        cp.linalg.cross(a[0,:3],a[1,:3])
    """
    yield _sources(sources), _on("f", ["C 4x4"], "definite")


def _rare_functions():
    names = """amax amin asanyarray asarray_chkfinite cumulative_prod cumulative_sum empty_like
        diag_indices_from histogramdd iscomplexobj isfortran matrix_transpose nanargmax nancumprod
        nanmin ndim permute_dims size tril_indices_from triu_indices_from unique_counts shape
        unique_inverse unique_values array_str array_repr poly roots linalg.eigvals fft.irfft2"""
    others = """
        cp.partition(a,1,0)  cp.argpartition(a,1,0)  a.partition(1)  cp.vsplit(a,2)
        cp.concat([a,a])  cp.apply_over_axes(cp.sum,a,[0])
        cp.cumulative_sum(a,axis=0,include_initial=True)  cp.shares_memory(a[::2],a[1::2])
        cp.may_share_memory(a[::2],a[1::2])  cp.result_type(a,1.)  cp.piecewise(a,[a>1],[1,2])
        cp.array_equiv(a,a[0])  cp.astype(a,'d')  cp.nanmedian(a,1)
        cp.lib.stride_tricks.sliding_window_view(a,2,0)  cp.ptp(a,1)  cp.delete(a,[0,2],-1)  a.mT
        cp.histogram2d(a[0],a[1],3,density=True)  cp.diff(a,2,0)  cp.squeeze(a)
        cp.transpose(a,(0,1))  cp.average(a,0,abs(a)+1)  cp.quantile(a,cp.array([.5]),1)
        cp.tensordot(a,a,([0],[0]))  cp.moveaxis(a,0,0)  cp.rollaxis(a,0)  cp.swapaxes(a,0,0)
        cp.broadcast_to(a,a.shape)
    """
    operands = _on("f", ["C 4x4", "F 4x4"], "definite") + _on("i", ["C 4", "F 4x4x4"])
    yield _each(names, "cp.#(a)") + _sources(others), operands
    draws = """
        rand(2,3)  randn(2,dtype='f')  randint(0,5,(2,3))  randint(5)  random()  normal(0,1,3)
        rand()  uniform(size=2)  poisson(2,3)  binomial(5,.5,3)  geometric(.5,3)  choice(5,3)
        choice(5)  permutation(5)  exponential(1,2)  standard_normal(2)  multinomial(5,[.5,.5],2)
        zipf(2,2)  random_integers(1,5,2)  normal(cp.zeros(3,'f'))  gamma(2,1,2)
        negative_binomial(2,.5,2)  hypergeometric(3,3,2,2)  logseries(.5,2)
        choice(cp.ones(3,'f'),2)  randint(0,5,2,'B')  multivariate_normal(cp.zeros(2),cp.eye(2),3)
        dirichlet(cp.ones(2),3)  RandomState(1).rand(2)  RandomState(1).randint(0,5,2)
        default_rng(1).random(2)  default_rng(1).integers(0,5,2)
        default_rng(1).standard_normal(2,dtype='f')  default_rng(1).poisson(2,2)  rand(2,dtype='e')
        default_rng(1).random()  default_rng(1).uniform(0,1,2)  default_rng(1).binomial(5,.5,2)
    """
    yield [f"cp.random.{it}" for it in _sources(draws)], [""]


def _layouts():
    names = (
        "sum prod mean max min ptp std var any argmax nansum nanmax nanmean count_nonzero median"
    )
    operands = _on("?ile", ["F 3x4x5"]) + _on("if", ["F 130x2x3"], "index")
    yield _each(names, "cp.#(a,axis=0)"), operands
    yield _each("sum mean max", "a.#((0,1),keepdims=True)", "a.#(1)"), _on("f", ["F 2x3x4x5"])
    total = "cp.ReductionKernel('T x', 'T y', 'x', 'a+b', 'y = a', '0', 'total')(a, axis=0)"
    yield [total], _on("I", ["F 130x2x3", "F 3x4x5"])
    mean = "cp.ReductionKernel('T x, T w', 'T y', 'x*w', 'a+b*b', 'y = a + _in_ind.size()', '0')"
    yield _each("None 0 1", f"{mean}(a,b,axis=#)"), _twice(_on("I", ["C 150x40", "F 150x40"]))
    yield _each("cumsum nancumsum argsort", "cp.#(a,1)", "cp.#(a,2)"), _on("f", ["C 2x3x4x5"])
    sums = """ijk,ikl->ijl ijk,ljk->il ijk,jkl ijk,ijk->kji ijk,lmk->ijlm ijk,ijk->ij ijk,ilm->mlkj
        ...j,...j->... iij,jkl->lik ijk,lmn->nlij"""
    yield _each(sums, "cp.einsum('#',a,b)"), _twice(_on("f", ["C 3x3x3", "F 3x3x3"]))
    others = "cp.einsum('ijk->ki',a)  cp.einsum('ijk,klm,mno->ijlno',a,a,a)  cp.einsum('iij->ji',a)"
    yield _sources(others + "  cp.einsum(a,[0,1,2],a,[2,3,4])"), _on("f", ["C 3x3x3", "F 3x3x3"])
    factors = "svd(a)  svd(a,False)  qr(a)  qr(a,'complete')  qr(a,'r')  qr(a,'raw')  pinv(a)"
    shapes = ["C 5x3", "C 3x5", "F 5x3", "C 2x5x3", "C 2x3x5"]
    yield [f"cp.linalg.{it}" for it in _sources(factors)], _on("dD", shapes)
    yield (
        _sources("cp.linalg.lstsq(a,a[:,:2],None)  cp.linalg.lstsq(a,a[:,0],None)"),
        _on("d", shapes[:3]),
    )
    cosines = _each("dct idct dst idst dctn idctn dstn", "#(a)", "#(a,3)", "#(a,1)")
    cosines += ["dct(a,axis=0)", "dctn(a,axes=(1,0))", "idct(a,axis=0)", "irfft(a,axis=0)"]
    yield [f"cupyx.scipy.fft.{it}" for it in cosines], _on("f", CUBES[:2]) + _on("eF")
    overwrites = """
        fft2(a,axes=(-1,0),#)  fft2(a,(2,4),(0,1),#)  fftn(a,(2,4,5),#)  fft2(a[1:],#)  fft(a[1:],#)
        ifft2(a,norm='ortho',#)  fftn(a,axes=(2,),#)  fft(a,None,-1,None,True)  fft2(a,(9,9),#)
    """
    forms = [f"cupyx.scipy.fft.{it}" for it in _sources(overwrites)]
    yield _each("overwrite_x=True", *forms), _on("F", CUBES[:2])
    yield (
        _each("fftn rfftn irfftn", "cp.fft.#(a)", "cp.fft.#(a,axes=(1,2))"),
        _on("f", ["C 2x3x4x5"]),
    )


def _scipy():
    filters = """
        convolve(a,cp.ones((3,3)))  correlate1d(a,cp.ones(3),0)  gaussian_filter1d(a,1,0)
        laplace(a)  maximum_filter(a,3)  minimum_filter1d(a,3)  zoom(a,2,order=1)  zoom(a,1.5)
        rotate(a,30)  map_coordinates(a,cp.ones((2,3))*1.3,order=1)
        affine_transform(a,cp.eye(2)*.7,order=1)  binary_dilation(a>2)  grey_erosion(a,2)
        sum_labels(a,a>1)  mean(a)  center_of_mass(a)  maximum(a)  spline_filter(a)
        distance_transform_edt(a>0)  prewitt(a)  fourier_shift(a,1)
    """
    yield (
        [f"cupyx.scipy.ndimage.{it}" for it in _sources(filters)],
        _on("f", LAYOUTS[:2]) + _on("B"),
    )
    others = """
        signal.convolve(a,a)  signal.fftconvolve(a,a,'same')  signal.fftconvolve(a,a)
        signal.hilbert(a)  signal.convolve2d(a,a,'same')  signal.correlate(a,a,'valid')
        signal.medfilt(a)  linalg.lu(a)  signal.resample(a,6)  signal.detrend(a)
        linalg.lu_factor(a)  linalg.solve_triangular(a,a)  linalg.lu_factor(a,overwrite_a=True)
        linalg.solve_triangular(a.copy(),a,overwrite_b=True)
        linalg.lu_solve(cupyx.scipy.linalg.lu_factor(a),a)  linalg.toeplitz(a[0])  linalg.expm(a/30)
        linalg.block_diag(a,a)  special.gamma(a/9)  special.j0(a)  special.softmax(a,0)
        special.erfc(a)  special.xlogy(a,a)  special.ndtr(a)  stats.zscore(a)  stats.entropy(abs(a))
    """
    operands = _on("f", ["C 4x4", "F 4x4"], "definite") + _on("d", ["C 4x4"], "definite")
    yield [f"cupyx.scipy.{it}" for it in _sources(others)], operands


GROUPS = [_kernels, _casts, _accuracy, _transforms, _algebra, _writes, _creation, _views]
GROUPS += [_reductions, _arithmetic, _ufuncs, _keywords, _rare_functions, _layouts, _scipy]


def calls(groups=GROUPS):
    table = [
        f"{source} ; {operand}" if operand else source
        for group in groups
        for sources, operands in group()
        for source in sources
        for operand in operands
    ]
    return list(dict.fromkeys(table))
