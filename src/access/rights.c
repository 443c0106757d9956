#include "access/rights.h"

const struct sbx_generic_mapping sbx_file_mapping = {
    .read = SBX_FILE_GENERIC_READ,
    .write = SBX_FILE_GENERIC_WRITE,
    .execute = SBX_FILE_GENERIC_EXECUTE,
    .all = SBX_FILE_ALL_ACCESS,
};

uint32_t sbx_rights_map(uint32_t mask, const struct sbx_generic_mapping *mapping)
{
    if (mask & SBX_GENERIC_READ)
        mask |= mapping->read;
    if (mask & SBX_GENERIC_WRITE)
        mask |= mapping->write;
    if (mask & SBX_GENERIC_EXECUTE)
        mask |= mapping->execute;
    if (mask & SBX_GENERIC_ALL)
        mask |= mapping->all;
    return mask & ~(SBX_GENERIC_READ | SBX_GENERIC_WRITE | SBX_GENERIC_EXECUTE | SBX_GENERIC_ALL);
}

uint32_t sbx_rights_write_restricted(const struct sbx_generic_mapping *mapping)
{
    return (mapping->write & ~(mapping->read | mapping->execute)) | SBX_DELETE | SBX_WRITE_DAC |
           SBX_WRITE_OWNER;
}
