import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/** Runs Hadoop's five daemons in one JVM, and creates the file args[0] once they are up. */
public class Daemons {
  public static void main(String[] args) {
    try {
      DefaultMetricsSystem.setMiniClusterMode(true); // lets daemons share a JVM
      startHdfs();
      start(new ResourceManager());
      start(new NodeManager());
      start(new JobHistoryServer());
      Files.createFile(Path.of(args[0]));
    } catch (Throwable error) {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static void startHdfs() throws Exception {
    Configuration conf = new HdfsConfiguration();
    NameNode.format(conf);
    NameNode nameNode = NameNode.createNameNode(new String[0], conf);
    DataNode.createDataNode(new String[0], conf);
    while (nameNode.getNamesystem().getNumLiveDataNodes() == 0) {
      Thread.sleep(50);
    }
  }

  private static void start(Service daemon) {
    daemon.init(new YarnConfiguration(new JobConf()));
    daemon.start();
  }
}
