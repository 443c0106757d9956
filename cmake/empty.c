typedef int sbx_empty;
