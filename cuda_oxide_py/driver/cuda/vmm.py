"""The driver's virtual memory calls."""

from typing import Any

from cuda.bindings import driver

from .driver import check

_DEVICE = driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE


def _physical_on(device: int) -> Any:
    properties = driver.CUmemAllocationProp()
    properties.type = driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
    properties.location.type, properties.location.id = _DEVICE, device
    return properties


class VirtualMemory:
    """See `interface.VirtualMemory`."""

    def granularity(self, device: int) -> int:
        minimum = driver.CUmemAllocationGranularity_flags.CU_MEM_ALLOC_GRANULARITY_MINIMUM
        return int(check(driver.cuMemGetAllocationGranularity(_physical_on(device), minimum)))

    def reserve(self, nbytes: int) -> int:
        return int(check(driver.cuMemAddressReserve(nbytes, 0, 0, 0)))

    def free(self, address: int, nbytes: int) -> None:
        check(driver.cuMemAddressFree(address, nbytes))

    def create(self, nbytes: int, device: int) -> int:
        return int(check(driver.cuMemCreate(nbytes, _physical_on(device), 0)))

    def release(self, physical: int) -> None:
        check(driver.cuMemRelease(physical))

    def map(self, address: int, nbytes: int, physical: int) -> None:
        check(driver.cuMemMap(address, nbytes, 0, physical, 0))

    def unmap(self, address: int, nbytes: int) -> None:
        check(driver.cuMemUnmap(address, nbytes))

    def grant(self, address: int, nbytes: int, device: int) -> None:
        access = driver.CUmemAccessDesc()
        access.location.type, access.location.id = _DEVICE, device
        access.flags = driver.CUmemAccess_flags.CU_MEM_ACCESS_FLAGS_PROT_READWRITE
        check(driver.cuMemSetAccess(address, nbytes, [access], 1))
