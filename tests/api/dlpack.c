// Buffers to DLPack tensors and back, on $KILN_DEVICE. Also compiles as C++.
#include "expect.h"

#include <kiln/dlpack.h>

int main(void) {
    kiln_queue *queue;
    kiln_f32_2d matrix, part, back;
    float values[6] = {0, 1, 2, 3, 4, 5};
    OK(kiln_open(&queue, NULL));
    OK(kiln_alloc(queue, &matrix, 2, 3));
    OK(kiln_upload(queue, matrix, values, 6));
    OK(kiln_slice(&part, matrix, 1, 0, 2));

    DLManagedTensor *managed;
    OK(kiln_to_dlpack(queue, &managed, part));
    DLTensor tensor = managed->dl_tensor;
    EXPECT(tensor.ndim == 2 && tensor.shape[1] == 2 && tensor.strides[0] == 3);
    EXPECT(tensor.dtype.code == kDLFloat && tensor.dtype.bits == 32 && tensor.dtype.lanes == 1);
    EXPECT(tensor.device.device_type == (is_on_cpu(queue) ? kDLCPU : kDLCUDA));

    tensor.byte_offset = sizeof(float);
    OK(kiln_from_dlpack(queue, &back, &tensor));
    OK(kiln_download(queue, values, back, 4));
    EXPECT(values[0] == 1 && values[3] == 5);
    tensor.strides = NULL;
    OK(kiln_from_dlpack(queue, &back, &tensor));
    EXPECT(back.strides[0] == 2);

    kiln_i32_2d integers;
    kiln_f32_1d flat;
    REFUSED(kiln_from_dlpack(queue, &integers, &tensor), "{code 2, 32 bits, 1 lanes}");
    REFUSED(kiln_from_dlpack(queue, &flat, &tensor), "rank 2, but the buffer 1");
    tensor.device.device_type = kDLOpenCL;
    REFUSED(kiln_from_dlpack(queue, &back, &tensor), "of type 4");

    managed->deleter(managed);

    kiln_f8e4m3_1d bytes;
    kiln_f8e5m2_1d others;
    kiln_f8e4m3 filled[2];
    OK(kiln_alloc(queue, &bytes, 2));
    OK(kiln_fill(queue, bytes, -1e9));
    OK(kiln_download(queue, filled, bytes, 2));
    EXPECT(kiln_f8e4m3_to_float(filled[1]) == -448);
    OK(kiln_to_dlpack(queue, &managed, bytes));
    REFUSED(kiln_from_dlpack(queue, &others, &managed->dl_tensor),
            "{code 10, 8 bits, 1 lanes}, but the buffer's is {code 12,");
    managed->deleter(managed);

    OK(kiln_free(queue, &matrix));
    REFUSED(kiln_to_dlpack(queue, &managed, part), "was freed");
    OK(kiln_close(queue));
    return 0;
}
