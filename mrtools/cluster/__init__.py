"""Running a job on Hadoop or EMR.

The launcher packs the job's code into one cached archive (`archive`), gathers everything else that
must travel in a folder (`shipment`), and runs one Hadoop Streaming job per step (`command`). On a
node, a shell script (`task_script`) starts `node`, which runs the same task code as the local
engine. A task that fails saves its explanation where the launcher can read it (`failure`).
"""
